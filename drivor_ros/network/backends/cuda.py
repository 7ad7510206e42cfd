"""The back end on a GPU: each camera from its message to its tokens on a stream of its own."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from drivor_ros.core.arrays import Floats
from drivor_ros.core.jpeg import check_jpeg
from drivor_ros.core.observation import EGO_SIZE, Observation
from drivor_ros.core.picture import JPEG, Picture
from drivor_ros.core.stopwatch import timed
from drivor_ros.core.view import DECODE, View
from drivor_ros.core.warp import Warp
from drivor_ros.errors import first_line
from drivor_ros.network.backends import cache
from drivor_ros.network.backends.develop import Developer
from drivor_ros.network.backends.eager import EagerEncoder
from drivor_ros.network.backends.graph import Graph, fetch, kernels_of
from drivor_ros.network.backends.mode import Mode
from drivor_ros.network.backends.resize import as_tensor, resize_in_float
from drivor_ros.network.backends.staged import PendingBatch, StagedBackend
from drivor_ros.network.model import Network
from drivor_ros.network.parity import allowed_in, probe, token_error

NAME = "CUDA"
IS_SLOW_TO_CHECK = False


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device)


def versions() -> str:
    return f"CUDA {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}"


def precisions(device: torch.device) -> list[str]:
    """The preferred one first: fp16, as in training."""
    has_bf16 = torch.cuda.get_device_capability(device) >= (8, 0)
    return ["fp16", "bf16", "fp32"] if has_bf16 else ["fp16", "fp32"]


def modes(precision: str) -> list[Mode]:
    if precision == "fp32":  # cuDNN has no such attention, and there are no casts to compile away
        return [Mode(precision, graphs=True), Mode(precision)]
    return [
        Mode(precision, graphs=True, cudnn_attention=True, compiled=True),
        Mode(precision, graphs=True, cudnn_attention=True),
        Mode(precision, graphs=True),
        Mode(precision),
    ]


def build(
    network: Network, device: torch.device, mode: Mode, compiled_file: Path, cores: int
) -> StagedBackend:
    kernels = cache.recall(compiled_file) if mode.compiled else None
    if kernels:
        torch.compiler.load_cache_artifacts(kernels)
    with torch.cuda.device(device), torch.no_grad():
        backend = CudaBackend(network, device, mode, cores)
    if mode.compiled and not kernels and (saved := torch.compiler.save_cache_artifacts()):
        cache.remember(compiled_file, saved[0])
    return backend


class _Camera:
    def __init__(
        self, encoder: EagerEncoder, index: int, image: Tensor, device: torch.device, mode: Mode
    ) -> None:
        self.image = image  # the encoder's input
        self.developer = Developer(device)
        self.encoder = Graph(lambda: [encoder.encode_camera(index, image)], mode)


class CudaBackend(StagedBackend):
    def __init__(self, network: Network, device: torch.device, mode: Mode, cores: int) -> None:
        super().__init__(network, EagerEncoder(network, device, mode.precision), device)
        self._mode, architecture = mode, network.architecture
        encoder = EagerEncoder(network, device, mode.precision, compiled=mode.compiled)
        width, height = architecture.image_size
        self._cameras = {}
        for index, name in enumerate(architecture.cameras):
            image = torch.zeros(height, width, 3, dtype=torch.uint8, device=device)
            self._cameras[name] = _Camera(encoder, index, image, device, mode)

        tokens = len(architecture.cameras) * architecture.scene_registers
        scene = torch.zeros(1, tokens, architecture.decoder_width, device=device)
        ego, decoder = torch.zeros(1, EGO_SIZE, device=device), self._decoder
        self._scene, self._ego = scene, ego
        self._decoder_graph = Graph(lambda: decoder(scene, ego), mode)

        self._jpeg_checks = ThreadPoolExecutor(min(cores, len(self._cameras)), "jpeg check")
        # JPEG decoders fill in colour differently, which can exceed fp32's tolerance.
        self._decodes_jpeg = mode.precision != "fp32"
        self._tokens_of(Picture.of(np.zeros((1080, 1920, 3), np.uint8)))  # warms up each stream
        if self._decodes_jpeg and (fault := self._fault_of_its_jpeg()):
            self._decodes_jpeg = False
            self.warnings.append(f"the processor decodes JPEG, since on the GPU {fault}")

    def look(self, camera: str, picture: Picture, warp: Warp | None) -> View:
        own, timings = self._cameras[camera], {DECODE: 0.0}
        with own.encoder.turn():
            with timed(timings, DECODE):
                rgb, check = self._to_rgb(picture, own.developer)
                size = self._architecture.image_size
                own.image.copy_(
                    own.developer.warp(rgb, warp) if warp else resize_in_float(rgb, size)
                )
            with timed(timings, "encoder"):
                [tokens] = own.encoder.start()
                image, samples, found = fetch(own.image, own.developer.samples_of(rgb), tokens)
        if check:
            with timed(timings, DECODE):
                check.result()
        return View(image, samples, timings, found)

    def decode(self, scene_tokens: Floats, ego: Floats) -> tuple[Floats, Floats]:
        with self._decoder_graph.turn():
            self._scene.copy_(torch.from_numpy(scene_tokens), non_blocking=True)
            self._ego.copy_(torch.from_numpy(ego), non_blocking=True)
            candidates, logits = fetch(*self._decoder_graph.start())
        return candidates[0].copy(), logits[0].copy()  # pinned memory is not for keeping

    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        with kernels_of(self._mode):
            return super().start_batch(observations)

    def _to_rgb(self, picture: Picture, developer: Developer) -> tuple[Tensor, Future[None] | None]:
        """With a check that the processor makes meanwhile, and whose result must be asked for."""
        if picture.layout != JPEG:
            return developer.to_rgb(picture), None
        if self._decodes_jpeg:
            check = self._jpeg_checks.submit(check_jpeg, picture.data)
            with suppress(RuntimeError):  # the processor then decodes it, or says what is wrong
                return decode_jpeg_on(self._device, picture.data), check
        return developer.to_rgb(Picture.of(picture.to_rgb())), None

    def _fault_of_its_jpeg(self) -> str:
        """Empty if the network sees what it would with the processor's decoder."""
        image = probe(("front",), (1920, 1080)).images["front"]
        jpeg = Picture(cv2.imencode(".jpg", image)[1], JPEG, (1920, 1080))
        decoded = Picture.of(jpeg.to_rgb())
        expected = self._tokens_of(decoded)
        try:
            decode_jpeg_on(self._device, jpeg.data)  # `look` would hide its failure
        except Exception as error:
            return f"that fails: {first_line(error)}"
        change = token_error(self._tokens_of(jpeg), expected)
        allowed = allowed_in(self._mode.precision).scene_tokens
        return "" if change <= allowed else f"that changes the scene tokens by {change:.1%}"

    def _tokens_of(self, picture: Picture) -> Floats:
        return np.array([self.look(name, picture, None).tokens for name in self._cameras])


def decode_jpeg_on(device: torch.device, data: NDArray[np.uint8]) -> Tensor:
    """(height, width, 3) RGB, by nvJPEG, which does not notice a torn frame."""
    from torchvision import io  # not every release has this decoder

    return io.decode_jpeg(as_tensor(data), io.ImageReadMode.RGB, device=device).permute(1, 2, 0)

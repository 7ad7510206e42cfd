"""The folded network in plain torch. The fast back ends replace parts of it."""

import copy
import time
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Proposals
from drivor_ros.network.backends.fold import fold
from drivor_ros.network.backends.resize import as_tensor, resize, resize_in_float
from drivor_ros.network.model import Network

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


class EagerBackend:
    name = "torch"

    def __init__(self, network: Network, device: torch.device, precision: str) -> None:
        self.device = device
        self.precision = precision
        self.image_size = network.architecture.image_size
        self.registers = network.registers.detach().transpose(0, 1).to(device)  # (cameras, 1, R, D)
        self.encoder = fold(network.encoder).to(device, DTYPES[precision])
        self.decoder = copy.deepcopy(network.decoder).eval().to(device)

    @torch.no_grad()
    def run(self, images: Sequence[Image], ego: Floats) -> Proposals:
        start = time.perf_counter()
        resized = [self.prepare(image) for image in images]
        after_resize = time.perf_counter()
        scene = self.encode(resized)
        after_encoder = time.perf_counter()
        candidates, logits = self.decoder(scene[None], torch.from_numpy(ego).to(self.device)[None])
        timings = {
            "resize": after_resize - start,
            "encoder": after_encoder - after_resize,
            "decoder": time.perf_counter() - after_encoder,
        }
        outputs = [tensor.cpu().numpy() for tensor in (candidates[0], logits[0], scene)]
        return Proposals(outputs[0], outputs[1], outputs[2], timings)

    @torch.no_grad()
    def start_batch(self, images: Sequence[Image], egos: Floats) -> Callable[[], list[Proposals]]:
        """Several frames' images, frame by frame. A GPU works on until the result is asked for."""
        start = time.perf_counter()
        states = torch.from_numpy(egos).to(self.device)  # first: an upload waits for the GPU
        resized = [self.prepare(image) for image in images]
        scenes = self.encode_batch(resized).unflatten(0, (len(egos), -1))
        outputs, starting = (*self.decoder(scenes, states), scenes), time.perf_counter() - start

        def finish() -> list[Proposals]:
            start = time.perf_counter()
            candidates, logits, tokens = (tensor.cpu().numpy() for tensor in outputs)
            timings = {"batch": (starting + time.perf_counter() - start) / len(egos)}
            return [
                Proposals(candidates[k], logits[k], tokens[k], timings) for k in range(len(egos))
            ]

        return finish

    def prepare(self, image: Image) -> Tensor:
        """On the device, at the network's size."""
        return self.resize(as_tensor(image).to(self.device))

    def resize(self, image: Tensor) -> Tensor:
        return (resize if image.is_cpu else resize_in_float)(image, self.image_size)

    def encode(self, images: Sequence[Tensor]) -> Tensor:
        """Scene tokens (cameras x R, D). One camera at a time keeps the working set small."""
        return torch.cat([self.encode_camera(*indexed) for indexed in enumerate(images)])

    def encode_batch(self, images: Sequence[Tensor]) -> Tensor:
        """The same for whole frames, in one pass."""
        registers = self.registers[:, 0].repeat(len(images) // len(self.registers), 1, 1)
        with self._autocast():
            tokens: Tensor = self.encoder(torch.stack(list(images)), registers)
        return tokens.flatten(0, 1).float()

    def encode_camera(self, index: int, image: Tensor) -> Tensor:
        with self._autocast():
            tokens: Tensor = self.encoder(image[None], self.registers[index])
        return tokens[0].float()

    @torch.no_grad()
    def score(self, scene: Floats, ego: Floats, candidates: Floats) -> Floats:
        inputs = (
            torch.tensor(a[None], dtype=torch.float32, device=self.device)
            for a in (candidates, scene, ego)
        )
        return self.decoder.score(*inputs)[0].cpu().numpy()

    @torch.no_grad()
    def attention(self, index: int, image: Image) -> Floats:
        resized = self.prepare(image)
        with self._autocast():
            return (
                self.encoder.attention(resized[None], self.registers[index])[0]
                .float()
                .cpu()
                .numpy()
            )

    def _autocast(self) -> torch.autocast:
        # The registers are fp32, so the residual stream that they join is fp32 too.
        reduced = self.precision != "fp32"
        return torch.autocast(self.device.type, DTYPES[self.precision], enabled=reduced)

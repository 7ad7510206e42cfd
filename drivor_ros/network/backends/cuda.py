"""The torch back end on a GPU: each camera on its own stream, the network as CUDA graphs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import EGO_SIZE, Command, Observation, Proposals
from drivor_ros.network.backends.eager import EagerEncoder
from drivor_ros.network.backends.resize import as_tensor, resize_in_float
from drivor_ros.network.backends.staged import BatchBackend, PendingBatch, StagedBackend
from drivor_ros.network.model import Network

NAME = "CUDA graphs"
_FASTEST_ATTENTION_FIRST = [
    SDPBackend.CUDNN_ATTENTION,
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
]
_WARM_UP_SHAPE = (1080, 1920, 3)


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device)


def versions() -> str:
    return f"CUDA {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}"


def precisions(device: torch.device) -> list[str]:
    """The preferred one first: fp16, as in training."""
    has_bf16 = torch.cuda.get_device_capability(device) >= (8, 0)
    return ["fp16", "bf16", "fp32"] if has_bf16 else ["fp16", "fp32"]


def build(network: Network, device: torch.device, precision: str, compiled: Path) -> BatchBackend:
    with torch.cuda.device(device):
        return CudaBackend(network, device, precision)


@contextmanager
def _kernels(attention: list[SDPBackend] = _FASTEST_ATTENTION_FIRST) -> Iterator[None]:
    with (
        sdpa_kernel(attention, set_priority=True),
        torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
    ):
        yield


class Graph:
    """`function`, recorded once. It must read only tensors that stay where they are."""

    def __init__(
        self, function: Callable[[], Any], attention: list[SDPBackend] = _FASTEST_ATTENTION_FIRST
    ) -> None:
        self._function = function  # keeps its inputs alive, which the graph itself does not
        # Its own stream has its own cuBLAS workspace, so that graphs may run side by side.
        self.stream = torch.cuda.Stream()
        self._graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with _kernels(attention), torch.cuda.stream(self.stream):
            function()  # libraries choose their kernels on a first call, which cannot be recorded
            with torch.cuda.graph(
                self._graph, stream=self.stream, capture_error_mode="thread_local"
            ):
                self.output = function()

    def replay(self) -> None:
        self._graph.replay()


class CudaBackend:
    @torch.no_grad()
    def __init__(self, network: Network, device: torch.device, precision: str) -> None:
        self._device, self._architecture = device, network.architecture
        encoder = EagerEncoder(network, device, precision)
        self._staged = StagedBackend(network, encoder, device)  # for batches and the scorer
        cameras, (width, height) = self._architecture.cameras, self._architecture.image_size
        self._pinned = [torch.empty(0) for _ in cameras]
        self._resized = torch.zeros(
            len(cameras), height, width, 3, dtype=torch.uint8, device=device
        )
        self._ego = torch.zeros(1, EGO_SIZE, device=device)
        self._encoders = [
            Graph(partial(encoder.encode_camera, index, image))
            for index, image in enumerate(self._resized)
        ]
        self._decoder = Graph(self._decode)
        black = {name: np.zeros(_WARM_UP_SHAPE, np.uint8) for name in cameras}
        for _ in range(2):
            self.propose(Observation(black, (0.0, 0.0), (0.0, 0.0), Command.STRAIGHT))

    @torch.no_grad()
    def propose(self, observation: Observation) -> Proposals:
        images = observation.images_of(self._architecture.cameras)
        decoder = self._decoder
        events = [torch.cuda.Event(enable_timing=True) for _ in range(4)]
        events[0].record(decoder.stream)
        # The GPU encodes one camera while the CPU stages the next.
        for index, (image, encoder) in enumerate(zip(images, self._encoders, strict=True)):
            with torch.cuda.stream(encoder.stream):
                uploaded = self._upload(index, image)
                self._resized[index].copy_(resize_in_float(uploaded, self._architecture.image_size))
                events[1].record()
                encoder.replay()
        with torch.cuda.stream(decoder.stream):
            self._ego.copy_(torch.from_numpy(observation.ego_vector()))
            for encoder in self._encoders:
                decoder.stream.wait_stream(encoder.stream)
            events[2].record()
            decoder.replay()
            events[3].record()
            outputs = [tensor.cpu().numpy() for tensor in decoder.output]
        seconds = (start.elapsed_time(end) / 1000 for start, end in pairwise(events))
        timings = dict(zip(("resize", "encoder", "decoder"), seconds, strict=True))
        return Proposals(outputs[0], outputs[1], outputs[2], timings)

    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        with _kernels():
            return self._staged.start_batch(observations)

    def score(self, scene_tokens: Floats, ego: Floats, candidates: Floats) -> Floats:
        return self._staged.score(scene_tokens, ego, candidates)

    def _upload(self, index: int, image: Image) -> Tensor:
        if self._pinned[index].shape != image.shape:
            self._pinned[index] = torch.empty(image.shape, dtype=torch.uint8, pin_memory=True)
        return self._pinned[index].copy_(as_tensor(image)).to(self._device, non_blocking=True)

    def _decode(self) -> tuple[Tensor, Tensor, Tensor]:
        scene = torch.cat([encoder.output for encoder in self._encoders])
        candidates, logits = self._staged.decoder(scene[None], self._ego)
        return candidates[0], logits[0], scene

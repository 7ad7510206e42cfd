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
from drivor_ros.core.observation import EGO_SIZE, Proposals
from drivor_ros.network.backends.eager import EagerBackend
from drivor_ros.network.backends.resize import as_tensor
from drivor_ros.network.model import Network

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


def build(network: Network, device: torch.device, precision: str, compiled: Path) -> EagerBackend:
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


class CudaBackend(EagerBackend):
    name = "CUDA graphs"

    @torch.no_grad()
    def __init__(self, network: Network, device: torch.device, precision: str) -> None:
        super().__init__(network, device, precision)
        cameras, (width, height) = range(len(self.registers)), self.image_size
        self._pinned = [torch.empty(0) for _ in cameras]
        self._resized = torch.zeros(
            len(cameras), height, width, 3, dtype=torch.uint8, device=device
        )
        self._ego = torch.zeros(1, EGO_SIZE, device=device)
        self._encoders = [Graph(partial(self.encode_camera, i, self._resized[i])) for i in cameras]
        self._decoder = Graph(self._decode)
        for _ in range(2):
            self.run([np.zeros(_WARM_UP_SHAPE, np.uint8) for _ in cameras], np.zeros(EGO_SIZE, "f"))

    @torch.no_grad()
    def run(self, images: Sequence[Image], ego: Floats) -> Proposals:
        decoder = self._decoder
        events = [torch.cuda.Event(enable_timing=True) for _ in range(4)]
        events[0].record(decoder.stream)
        # The GPU encodes one camera while the CPU stages the next.
        for index, (image, encoder) in enumerate(zip(images, self._encoders, strict=True)):
            with torch.cuda.stream(encoder.stream):
                self._resized[index].copy_(self.resize(self._upload(index, image)))
                events[1].record()
                encoder.replay()
        with torch.cuda.stream(decoder.stream):
            self._ego.copy_(torch.from_numpy(ego))
            for encoder in self._encoders:
                decoder.stream.wait_stream(encoder.stream)
            events[2].record()
            decoder.replay()
            events[3].record()
            outputs = [tensor.cpu().numpy() for tensor in decoder.output]
        seconds = (start.elapsed_time(end) / 1000 for start, end in pairwise(events))
        timings = dict(zip(("resize", "encoder", "decoder"), seconds, strict=True))
        return Proposals(outputs[0], outputs[1], outputs[2], timings)

    def encode_batch(self, images: Sequence[Tensor]) -> Tensor:
        with _kernels():
            return super().encode_batch(images)

    def _upload(self, index: int, image: Image) -> Tensor:
        if self._pinned[index].shape != image.shape:
            self._pinned[index] = torch.empty(image.shape, dtype=torch.uint8, pin_memory=True)
        return self._pinned[index].copy_(as_tensor(image)).to(self.device, non_blocking=True)

    def _decode(self) -> tuple[Tensor, Tensor, Tensor]:
        scene = torch.cat([encoder.output for encoder in self._encoders])
        candidates, logits = self.decoder(scene[None], self._ego)
        return candidates[0], logits[0], scene

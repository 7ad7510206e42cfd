"""Runs a function on a CUDA stream of its own, as a recorded graph where the mode has those."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from drivor_ros.network.backends.mode import Mode

_OWN_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_CHOOSING_KERNELS = threading.Lock()  # torch keeps that choice for the whole process


@contextmanager
def kernels_of(mode: Mode) -> Iterator[None]:
    cudnn = [SDPBackend.CUDNN_ATTENTION] if mode.cudnn_attention else []
    with (
        _CHOOSING_KERNELS,
        sdpa_kernel(cudnn + _OWN_ATTENTION, set_priority=True),
        torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
    ):
        yield


class Graph:
    """`function` must read only tensors that stay where they are."""

    def __init__(self, function: Callable[[], Sequence[Tensor]], mode: Mode) -> None:
        self._function = function  # keeps its inputs alive, which the graph itself does not
        self._mode = mode
        # Its own stream has its own cuBLAS workspace, so that graphs may run side by side.
        self._stream = torch.cuda.Stream()
        self._lock = threading.Lock()
        self._recorded = torch.cuda.CUDAGraph() if mode.graphs else None
        torch.cuda.synchronize()
        with kernels_of(mode), torch.cuda.stream(self._stream):
            # Libraries choose their kernels on a first call, which cannot be recorded.
            self._outputs = function()
            if self._recorded:
                with torch.cuda.graph(
                    self._recorded, stream=self._stream, capture_error_mode="thread_local"
                ):
                    self._outputs = function()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """To fill its inputs, `start` it and `fetch` its outputs, with no other thread between."""
        with self._lock, torch.cuda.stream(self._stream), torch.no_grad():
            yield

    def start(self) -> Sequence[Tensor]:
        if self._recorded:
            self._recorded.replay()
            return self._outputs
        with kernels_of(self._mode):
            return self._function()


def fetch(*tensors: Tensor) -> list[NDArray[Any]]:
    """Waits for the current stream asleep. A plain copy would spin."""
    copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
    done = torch.cuda.Event(blocking=True)
    done.record()
    done.synchronize()
    return [copy.numpy() for copy in copies]

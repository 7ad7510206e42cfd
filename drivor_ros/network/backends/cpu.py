"""The encoder on OpenVINO, whose fused attention uses a processor's bf16 instructions."""

import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from drivor_ros.network.backends.cache import recall, remember
from drivor_ros.network.backends.fold import fold
from drivor_ros.network.backends.staged import BatchBackend, StagedBackend
from drivor_ros.network.model import Network

# Importing OpenVINO sends a usage event, unless its telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

NAME = "OpenVINO"
_CORE = ov.Core()
_TYPE_NAMES = {"fp32": "f32", "fp16": "f16", "bf16": "bf16"}


def describe(device: torch.device) -> str:
    return str(_CORE.get_property("CPU", "FULL_DEVICE_NAME")).strip()


def versions() -> str:
    return f"OpenVINO {ov.__version__} {_CORE.get_property('CPU', 'OPTIMIZATION_CAPABILITIES')}"


def precisions(device: torch.device) -> list[str]:
    """Those that the processor has instructions for, the preferred one first."""
    native = _CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    # OpenVINO keeps the residual stream in 16 bits, so fp16's narrow range is never a default.
    return [name for name in ("bf16", "fp32", "fp16") if name.upper() in native]


def build(network: Network, device: torch.device, precision: str, compiled: Path) -> BatchBackend:
    return StagedBackend(network, OpenVinoEncoder(network, precision, compiled), device)


class OpenVinoEncoder:
    def __init__(self, network: Network, precision: str, compiled_file: Path) -> None:
        self._registers = network.registers.detach().transpose(0, 1)  # (cameras, 1, R, D)
        cores = torch.get_num_threads()
        options = {
            "INFERENCE_PRECISION_HINT": _TYPE_NAMES[precision],
            # Cameras side by side need fewer barriers between threads than one camera on all cores.
            "NUM_STREAMS": int(np.gcd(cores, len(self._registers))),
            "INFERENCE_NUM_THREADS": cores,
            "ENABLE_CPU_PINNING": False,  # the cores are shared with the rest of a vehicle's stack
        }
        model = self._load(network, compiled_file, options)
        self._outputs: dict[int, Tensor] = {}
        self._queue = ov.AsyncInferQueue(model)
        self._queue.set_callback(self._keep)

    def encode(self, images: Sequence[Tensor]) -> Tensor:
        for index, image in enumerate(images):
            registers = self._registers[index % len(self._registers)]
            self._queue.start_async([image[None].numpy(), registers.numpy()], index)
        self._queue.wait_all()
        return torch.cat([self._outputs.pop(index) for index in range(len(images))])

    def _keep(self, request: Any, index: int) -> None:
        self._outputs[index] = torch.tensor(request.get_output_tensor().data[0])

    def _load(self, network: Network, compiled_file: Path, options: dict[str, Any]) -> Any:
        if (compiled := recall(compiled_file)) is not None:
            with suppress(RuntimeError):  # refused, so it is compiled again
                return _CORE.import_model(compiled, "CPU", options)
        width, height = network.architecture.image_size
        example = torch.zeros(1, height, width, 3, dtype=torch.uint8), self._registers[0]
        program = torch.export.export(fold(network.encoder), example)
        graph = ov.convert_model(program, input=[list(tensor.shape) for tensor in example])
        model = _CORE.compile_model(graph, "CPU", options)
        exported = io.BytesIO()
        model.export_model(exported)
        remember(compiled_file, exported.getvalue())
        return model

"""The network on OpenVINO, whose fused attention uses a processor's bf16 instructions."""

import io
import math
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import EGO_SIZE
from drivor_ros.core.threads import camera_pool
from drivor_ros.network.backends.cache import recall, remember
from drivor_ros.network.backends.fold import fold
from drivor_ros.network.backends.mode import Mode
from drivor_ros.network.backends.staged import StagedBackend
from drivor_ros.network.model import Network

# Importing OpenVINO sends a usage event, unless its telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

NAME = "OpenVINO"
IS_SLOW_TO_CHECK = True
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


def modes(precision: str) -> list[Mode]:
    return [Mode(precision)]


def build(
    network: Network, device: torch.device, mode: Mode, compiled_file: Path, cores: int
) -> StagedBackend:
    return OpenVinoBackend(network, mode.precision, compiled_file, cores)


def compile_module(module: nn.Module, example: tuple[Tensor, ...], options: dict[str, Any]) -> Any:
    program = torch.export.export(module, example)
    graph = ov.convert_model(program, input=[list(tensor.shape) for tensor in example])
    return _CORE.compile_model(graph, "CPU", options)


def options_for(precision: str, cores: int, streams: int) -> dict[str, Any]:
    return {
        "INFERENCE_PRECISION_HINT": _TYPE_NAMES[precision],
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": cores,
        "ENABLE_CPU_PINNING": False,  # the cores are shared with the rest of a vehicle's stack
    }


class OpenVinoBackend(StagedBackend):
    def __init__(self, network: Network, precision: str, compiled_file: Path, cores: int) -> None:
        encoder = OpenVinoEncoder(network, precision, compiled_file, cores)
        super().__init__(network, encoder, torch.device("cpu"))
        sizes = network.architecture
        scene = torch.zeros(1, len(sizes.cameras) * sizes.scene_registers, sizes.decoder_width)
        example, file = (scene, torch.zeros(1, EGO_SIZE)), compiled_file.with_suffix(".decoder")
        model = _load(lambda: network.decoder, example, file, options_for("fp32", cores, 1))
        self._decoding = _Request(model)
        # OpenVINO's bindings set themselves up in their first call, and deadlock the whole process
        # if two cameras make that at once.
        self.decode(scene[0].numpy(), example[1][0].numpy())

    def decode(self, scene_tokens: Floats, ego: Floats) -> tuple[Floats, Floats]:
        candidates, logits = self._decoding.run(scene_tokens, ego)
        return candidates, logits


class OpenVinoEncoder:
    def __init__(self, network: Network, precision: str, compiled_file: Path, cores: int) -> None:
        self._registers = network.registers.detach()[0]  # (cameras, R, D)
        width, height = network.architecture.image_size
        example = torch.zeros(1, height, width, 3, dtype=torch.uint8), self._registers[:1]
        # Cameras side by side need fewer barriers between threads than one camera on all cores.
        options = options_for(precision, cores, math.gcd(cores, len(self._registers)))
        model = _load(lambda: fold(network.encoder), example, compiled_file, options)
        self._requests = [_Request(model) for _ in self._registers]
        self._pool = camera_pool(cores)

    def encode_camera(self, index: int, image: Tensor) -> Tensor:
        [tokens] = self._requests[index].run(image.numpy(), self._registers[index].numpy())
        return torch.from_numpy(tokens)

    def encode_together(self, images: Sequence[Tensor]) -> Tensor:
        cameras = cycle(range(len(self._registers)))
        return torch.cat(list(self._pool.map(self.encode_camera, cameras, images)))


class _Request:
    """A model's working memory. Threads take turns with it."""

    def __init__(self, model: Any) -> None:
        self._request, self._lock = model.create_infer_request(), threading.Lock()

    def run(self, *inputs: Any) -> list[Floats]:
        """Neither inputs nor outputs have the batch's axis."""
        with self._lock:
            outputs = self._request.infer([array[None] for array in inputs])
        return [output[0] for output in outputs.values()]


def _load(
    module: Callable[[], nn.Module],
    example: tuple[Tensor, ...],
    compiled_file: Path,
    options: dict[str, Any],
) -> Any:
    if (compiled := recall(compiled_file)) is not None:
        with suppress(RuntimeError):  # refused, so it is compiled again
            return _CORE.import_model(compiled, "CPU", options)
    model, exported = compile_module(module(), example, options), io.BytesIO()
    model.export_model(exported)
    remember(compiled_file, exported.getvalue())
    return model

"""A frame in each of the device's modes, and what the extras cost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from drivor_ros.benchmark.timing import repeated
from drivor_ros.core.observation import Observation
from drivor_ros.core.threads import camera_pool
from drivor_ros.errors import first_line
from drivor_ros.network.backends.mode import Mode
from drivor_ros.network.engine import Engine, platform
from drivor_ros.network.parity import probe
from drivor_ros.pipeline.inference import add_search
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.settings.schema import Settings

Action = Callable[[], object]


def measure_alternatives(engine: Engine, frames: int) -> dict[str, Any]:
    """One that this device or torch cannot run is reported as such, and the rest go on."""
    scene = probe(engine.checkpoint.info.cameras, (1920, 1080), seed=1)
    precisions = dict.fromkeys([engine.precision, "fp32"])
    modes = [mode for each in precisions for mode in platform(engine.device).modes(each)]
    # Each prepares its action, which may already fail.
    actions: dict[str, Callable[[], Action]] = {
        **{str(mode): partial(_frame, engine, mode, scene) for mode in modes},
        "search": partial(_search, engine, scene),
        "attention view": lambda: partial(engine.attention, scene.images),
    }
    result: dict[str, Any] = {}
    for name, prepare in actions.items():
        try:
            result[name] = repeated(prepare(), frames)
        except Exception as error:
            result[name] = f"not available: {first_line(error)}"
    return result


def _frame(engine: Engine, mode: Mode, scene: Observation) -> Action:
    with TemporaryDirectory() as folder:
        network, file = engine.checkpoint.network, Path(folder, "mode.compiled")
        backend = platform(engine.device).build(network, engine.device, mode, file, engine.cores)
    return partial(backend.propose, scene, camera_pool(engine.cores))


def _search(engine: Engine, scene: Observation) -> Action:
    proposals, settings = engine.propose(scene), Settings().updated({"search": True})
    choose(proposals, Context(scene.velocity[0]), settings)  # else there would be no search to time
    return partial(add_search, proposals, engine, scene, settings)

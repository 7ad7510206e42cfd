"""One frame, from 1920x1080 images to a plan, beside its references in the same run."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from drivor_ros.benchmark import references
from drivor_ros.benchmark.timing import seconds, summary
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.problems import Refusal
from drivor_ros.network.backends.eager import reference_proposals
from drivor_ros.network.engine import Engine
from drivor_ros.network.parity import Deviation, allowed_in, probe
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.settings.schema import Settings

_ROUNDS = 3  # ours and the references take turns, so that a busy spell hits both
_SCENES = 3  # more than the processor's caches hold


def measure_frame(
    engine: Engine, settings: Settings, frames: int | None = None, *, compiled: bool = False
) -> dict[str, Any]:
    network, device, on_gpu = engine.checkpoint.network, engine.device, engine.device.type == "cuda"
    architecture = network.architecture
    scenes = [probe(architecture.cameras, (1920, 1080), seed + 1) for seed in range(_SCENES)]
    rivals = {"baseline": references.timm_baseline(architecture, device)}
    if on_gpu:
        rivals["authors_way"] = references.authors_way(network, device, scenes[0])
    else:
        rivals["timm_on_openvino"] = references.timm_on_openvino(
            architecture, engine.precision, engine.cores
        )
    if compiled:
        rivals["torch_compile"] = references.authors_way(network, device, scenes[0], compiled=True)
    first = seconds(lambda: engine.propose(scenes[0]))
    frames = frames or int(np.clip(10 / first, 9, 600))

    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, list[float]] = defaultdict(list)
    for indices in np.array_split(np.arange(frames), _ROUNDS):
        for index in indices:
            for stage, taken in _time_frame(engine, scenes[index % _SCENES], settings).items():
                ours[stage].append(taken)
        for name, rival in rivals.items():
            # A call that takes seconds has no warm-up to speak of.
            if (taken := seconds(rival)) > 2 and name == "baseline":
                theirs[name].append(taken)
            else:
                theirs[name] += [seconds(rival) for _ in range(5 if on_gpu else 1)]

    frame = float(np.median(ours["frame"]))
    rate = references.matrix_product_rate(device, engine.precision)
    limit = references.encoder_flop(architecture) / rate
    deviation = _deviation(engine, scenes[0])
    allowed = allowed_in(engine.precision)
    return {
        "engine": str(engine),
        "checkpoint": engine.checkpoint.name,
        "threads": engine.cores,
        "frame": summary(ours.pop("frame")),
        "stages": {stage: summary(samples) for stage, samples in ours.items()},
        "references": {name: summary(samples) for name, samples in theirs.items()},
        "speedup": {name: round(float(np.median(s)) / frame, 2) for name, s in theirs.items()},
        "limit_ms": round(1000 * limit, 3),
        "matrix_product_gflops": round(rate / 1e9),
        "share_of_limit": round(limit / frame, 3),
        "deviation_from_fp32": str(deviation),
        "within_tolerance": deviation.within(allowed),
    }


def _time_frame(engine: Engine, scene: Observation, settings: Settings) -> dict[str, float]:
    proposals: list[Proposals] = []
    network = seconds(lambda: proposals.append(engine.propose(scene)))

    def select() -> None:
        with suppress(Refusal):
            _ = choose(proposals[0], Context(scene.velocity[0]), settings).trajectory

    choice = seconds(select)
    return {**proposals[0].timings, "choice": choice, "frame": network + choice}


def _deviation(engine: Engine, scene: Observation) -> Deviation:
    expected = reference_proposals(engine.checkpoint.network, engine.device, scene)
    return Deviation.between(engine.propose(scene), expected)

"""Whole commands as users run them, on simulated drives, with warm caches."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from drivor_ros.benchmark.networks import SMALL, timing_file
from drivor_ros.benchmark.timing import repeated, seconds
from drivor_ros.core.observation import CAMERAS
from drivor_ros.errors import DrivorError
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.snapshots import Snapshot
from drivor_ros.network.info import read_info
from drivor_ros.network.parity import probe
from drivor_ros.settings.file import write_config
from drivor_ros.sim.record import record_drive
from drivor_ros.sim.trial import LONGEST, Trial

_SEED = 700_000


def record(folder: Path, checkpoint: str, frames: int) -> Path:
    """Bags with that many frames in all, at 10 Hz, from the checkpoint's own cameras."""
    rig, left, seeds = read_info(checkpoint).rig, frames, count(_SEED)
    while left > 0:  # a drive may reach its goal early
        left -= record_drive(next(seeds), Trial(rig=rig, seconds=min(left / 10, LONGEST)), folder)
    return folder


def measure_start(folder: Path, checkpoint: str, network: Sequence[str]) -> dict[str, Any]:
    for name, image in probe(CAMERAS, (1920, 1080)).images.items():
        PIL.Image.fromarray(image).save(folder / f"{name}.jpg")
    plan = "plan", folder, "--velocity", 5, 0, "--checkpoint", checkpoint, *network
    return {
        "help": repeated(partial(_drivor, "--help"), 9),
        "plan": repeated(partial(_drivor, *plan), 3),
    }


def measure_eval(
    folder: Path, checkpoint: str, network: Sequence[str], frames: int
) -> dict[str, Any]:
    """A bag of `frames`, and one a tenth as long. Their difference leaves out the start."""
    result: dict[str, Any] = {}
    for name, length in ("warm-up", 1), ("short", max(frames // 10, 1)), ("long", frames):
        bags, out = record(folder / name, checkpoint, length), folder / f"{name} out"
        words = "eval", bags, "--out", out, "--checkpoint", checkpoint, *network
        wall = seconds(partial(_drivor, *words, *_lenient(folder)))
        summary = json.loads((out / "summary.json").read_bytes())
        result[name] = _shares(summary["planned"], wall, summary["latency"]["network_s"])
    short, long = result["short"], result["long"]
    more = (long[key] - short[key] for key in ("frames", "seconds", "network_seconds"))
    return {"engine": summary["engine"], "short": short, "long": long, "added": _shares(*more)}


def measure_tune(folder: Path, frames: int) -> dict[str, Any]:
    """1,000 sets of weights, on a short evaluation's frames repeated and disturbed."""
    bags, out = record(folder / "bags", "demo", 50), folder / "run"
    checkpoint = timing_file(SMALL, folder)
    _drivor("eval", bags, "--out", out, "--checkpoint", checkpoint, *_lenient(folder))
    [outputs], random = Run(out).bags, np.random.default_rng(0)
    seen = np.concatenate(list(outputs.pieces()))
    for first in range(len(seen), frames, len(seen)):
        piece = seen.copy()
        piece["time"] += first / 10
        piece["logits"] += random.normal(size=piece["logits"].shape)
        outputs.append(first, list(piece), [Snapshot()] * len(piece))
    shutil.rmtree(bags)  # which do not have those frames, so the winner cannot be replayed
    wall = seconds(partial(_drivor, "tune", out, "--out", folder / "tuned.yaml", "--trials", 1000))
    return {"frames": outputs.count(), "seconds": round(wall, 2)}


def _lenient(folder: Path) -> tuple[str, Path]:
    """Seeded weights know neither the car's speed nor its cameras."""
    values = {"guard.max_acceleration": 100.0, "rig.min_coverage": 0.05}
    write_config(config := folder / "lenient.yaml", values, "", overwrite=True)
    return "--config", config


def _shares(frames: int, wall: float, network: float) -> dict[str, float]:
    figures = {"seconds": wall, "network_seconds": network, "network_share": network / wall}
    return {"frames": frames} | {name: round(value, 2) for name, value in figures.items()}


def _drivor(*words: object) -> None:
    command = [sys.executable, "-P", "-m", "drivor_ros", *map(str, words)]
    if (ended := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise DrivorError(f"`drivor {words[0]}` failed: {ended.stderr[-300:]}")

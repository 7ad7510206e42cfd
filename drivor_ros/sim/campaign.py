"""Many episodes. With a folder, each result is kept as it comes, and the same command resumes."""

import json
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from drivor_ros.core.files import atomic_write, sha256_of
from drivor_ros.core.parallel import each_result
from drivor_ros.core.run_folder import FORMAT_VERSION, claim_folder, lock_folder
from drivor_ros.errors import DrivorError
from drivor_ros.network.catalogue import locate
from drivor_ros.sim.episodes import run_episode
from drivor_ros.sim.results import summarise
from drivor_ros.sim.trial import Trial

Result = dict[str, Any]


def run_episodes(
    seeds: range,
    trial: Trial,
    workers: int | None,
    out: Path | None,
    *,
    keeps_failures: bool = True,
) -> Iterator[Result]:
    """With `keeps_failures`, each failure's video, bag and report are written into `out` too."""
    if out is None:
        yield from each_result(partial(run_episode, trial=trial), seeds, "episode", workers)
        return
    with lock_folder(out):
        claim_folder(out, "sim drive", _facts(trial), upgrade=dict)
        (out / "episodes").mkdir(exist_ok=True)
        yield from (_read(out, seed) for seed in seeds if _file(out, seed).exists())
        left = [seed for seed in seeds if not _file(out, seed).exists()]
        failures = out / "failures" if keeps_failures else None
        run = partial(_run_and_keep, trial=trial, out=out, failures=failures)
        yield from each_result(run, left, "episode", workers)
        with atomic_write(out / "summary.json", overwrite=True) as scratch:
            summary = summarise([_read(out, seed) for seed in seeds])
            scratch.write_text(json.dumps({"format_version": FORMAT_VERSION} | summary, indent=1))


def _run_and_keep(seed: int, trial: Trial, out: Path, failures: Path | None) -> Result:
    episode = run_episode(seed, trial, failures)
    with atomic_write(_file(out, seed)) as scratch:
        scratch.write_text(json.dumps(episode))
    return episode


def _file(out: Path, seed: int) -> Path:
    return out / "episodes" / f"{seed}.json"


def _read(out: Path, seed: int) -> Result:
    try:
        return dict(json.loads(_file(out, seed).read_bytes()))
    except (ValueError, TypeError) as error:
        raise DrivorError(f"{_file(out, seed)} is damaged; delete it and drive again") from error


def _facts(trial: Trial) -> dict[str, Any]:
    """All that an episode depends on, besides its seed."""
    return {field.name: getattr(trial, field.name) for field in fields(trial)} | {
        "settings": trial.settings.to_store(),
        "town": sha256_of(trial.town) if trial.town else None,
        "rig": {name: camera.model_dump(mode="json") for name, camera in trial.rig.items()},
        "weights": sha256_of(locate(trial.settings.checkpoint)),
    }

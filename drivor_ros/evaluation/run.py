"""`drivor eval`: from bags to a folder of results."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from drivor_ros.bags.finding import BagLocation, find_bags
from drivor_ros.core.files import atomic_write, sha256_of
from drivor_ros.core.parallel import map_jobs, worth_starting
from drivor_ros.core.run_folder import (
    Facts,
    claim_folder,
    hashes_if_unchanged,
    lock_folder,
    release_folder,
)
from drivor_ros.errors import BagError
from drivor_ros.evaluation.bag_job import BagJob, EarlierRun
from drivor_ros.evaluation.incidents import incident_kinds
from drivor_ros.evaluation.measures import frame_table
from drivor_ros.evaluation.outputs import BagOutputs, Run
from drivor_ros.evaluation.report.page import write_report
from drivor_ros.evaluation.reuse import check_reusable
from drivor_ros.evaluation.summary import summarise_run
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.evaluation.writing import write_csv, write_plans
from drivor_ros.network.catalogue import DEMO, RELEASES, locate
from drivor_ros.network.info import read_info
from drivor_ros.settings.schema import Settings

_BAGS_FOR_A_PROCESS = 2
_SMALL_IMAGE = 320 * 192  # [px]


def evaluate(
    paths: Sequence[Path],
    out: Path,
    settings: Settings,
    window: Window,
    ray: str | None = None,
    batch: int | None = None,
    notes: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns what it writes as summary.json. A second call goes on where the first stopped."""
    bags = find_bags(paths)
    with lock_folder(out):
        run = _claim(out, _facts(bags, settings, window))
        jobs = [BagJob(outputs, run.settings, window, batch) for outputs in run.bags]
        if ray:
            from drivor_ros.evaluation.cluster import attempt_on_ray

            return _conclude(run, attempt_on_ray(ray, jobs), notes)
        # A full-size network has a use for every core, or for the whole GPU.
        is_small = math.prod(read_info(run.settings.checkpoint).image_size) <= _SMALL_IMAGE
        return _conclude(run, _attempt(jobs, side_by_side=is_small), notes)


def evaluate_again(earlier: Run, out: Path, settings: Settings) -> dict[str, Any]:
    """Its finished bags under other weights or rules, from its saved network outputs."""
    with lock_folder(out):
        run, reasons = choose_again(earlier, earlier.finished(), out, settings)
        notes = [f"The network's outputs are those of {earlier.folder}"]
        if unfinished := len(earlier.bags) - len(run.bags):
            notes.append(f"That run has not finished {unfinished} of its bags, which are left out")
        return _conclude(run, reasons, notes)


def choose_again(
    earlier: Run,
    bags: Sequence[BagOutputs],
    out: Path,
    settings: Settings,
    *,
    is_shown: bool = True,
) -> tuple[Run, list[str]]:
    """For some of its bags. Returns the new run, and why each of them failed, or ''."""
    facts = _facts([outputs.bag for outputs in bags], settings, earlier.window)
    check_reusable(earlier, Settings().updated(facts["settings"]))
    if facts["weights"] != earlier.facts["weights"]:
        raise BagError(f"{settings.checkpoint} has changed since {earlier.folder} was run")
    for outputs, (path, fingerprint, *_) in zip(bags, facts["bags"].values(), strict=True):
        if fingerprint != earlier.facts["bags"][outputs.name][1]:
            raise BagError(f"{path} is gone or has changed since {earlier.folder} was run")
    run = _claim(out, facts)
    sources = (EarlierRun(outputs, earlier.settings) for outputs in bags)
    jobs = [
        BagJob(outputs, run.settings, run.window, source=source, is_shown=is_shown)
        for outputs, source in zip(run.bags, sources, strict=True)
    ]
    return run, _attempt(jobs, side_by_side=True)


def _attempt(jobs: Sequence[BagJob], *, side_by_side: bool) -> list[str]:
    workers = worth_starting(len(jobs), _BAGS_FOR_A_PROCESS) if side_by_side else 1
    if workers <= 1:
        return [job.attempt() for job in jobs]
    quiet = [replace(job, shows_progress=False) for job in jobs]
    return map_jobs(BagJob.attempt, quiet, "bag", workers)


def _conclude(run: Run, reasons: Sequence[str], notes: Sequence[str]) -> dict[str, Any]:
    failed = {outputs.name: why for outputs, why in zip(run.bags, reasons, strict=True) if why}
    if not any(outputs.count() for outputs in run.bags):
        release_folder(run.folder, "outputs")  # so that a corrected command may use it
        raise BagError(next(iter(failed.values()), "no front frame lies in that window"))
    if not run.finished():
        raise BagError(next(iter(failed.values())))
    return _write_results(run, failed, notes)


def _write_results(run: Run, failed: dict[str, str], notes: Sequence[str]) -> dict[str, Any]:
    out, finished = run.folder, run.finished()
    tables = {outputs.name: frame_table(outputs.pieces(), run.settings) for outputs in finished}
    for table in filter(None, tables.values()):
        table["incident"] = incident_kinds(table)
    summary = summarise_run(run, tables)
    summary["failed_bags"] = failed
    summary["notes"] += notes
    with atomic_write(out / "summary.json", overwrite=True) as scratch:
        scratch.write_text(json.dumps(summary, indent=1, allow_nan=False))
    write_csv(out / "frames.csv", tables)
    for outputs in finished:
        target = out / "plans" if len(run.bags) == 1 else out / "plans" / outputs.name
        if summary["bags"][outputs.name]["planned"] and not target.exists():
            write_plans(target, outputs, run)
    write_report(out / "report.html", run, summary, tables)
    return summary


def _facts(bags: Sequence[BagLocation], settings: Settings, window: Window) -> Facts:
    # Absolute paths hold for a cluster's workers, and for later commands in other folders.
    weights = settings.checkpoint
    if weights not in RELEASES:
        file = locate(weights)
        weights = sha256_of(file)
        if settings.checkpoint != DEMO:
            settings = settings.updated({"checkpoint": str(file.resolve())})
    files = settings.files()
    settings = settings.updated({name: str(file) for name, file in files.items()})
    return {
        "bags": _describe_bags(bags),
        "settings": settings.flat(),
        "weights": weights,
        "files": {name: sha256_of(file) for name, file in files.items()},
        "window": asdict(window),
    }


def _claim(out: Path, facts: Facts) -> Run:
    def upgrade(stored: Facts) -> Facts:
        files = Settings().updated(facts["settings"]).files()
        return stored | {
            "settings": Settings().updated(stored["settings"]).flat(),
            "files": stored.get("files") or hashes_if_unchanged(files, out),
        }

    claim_folder(out, "eval", facts, upgrade)
    return Run(out)


def _describe_bags(bags: Sequence[BagLocation]) -> dict[str, list[str]]:
    """Under a name of its own: each bag's path, its fingerprint, and any parts."""
    described, seen = {}, Counter[str]()
    for bag in bags:
        name = bag.path.resolve().name
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name}~{seen[name]}"
        try:
            fingerprint = bag.fingerprint()
        except BagError:  # it is reported when its turn comes
            fingerprint = ""
        parts = [str(part.resolve()) for part in bag.parts]
        described[name] = [str(bag.path.resolve()), fingerprint, *parts]
    return described

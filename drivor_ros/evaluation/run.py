"""`drivor eval`: from bags to a folder of results."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from drivor_ros.bags.finding import BagLocation, find_bags
from drivor_ros.core.files import atomic_write, sha256_of
from drivor_ros.core.run_folder import (
    Facts,
    claim_folder,
    hashes_if_unchanged,
    lock_folder,
    release_folder,
)
from drivor_ros.errors import BagError
from drivor_ros.evaluation.bag_job import try_bag
from drivor_ros.evaluation.measures import frame_table
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.report import render_report
from drivor_ros.evaluation.summary import summarise_run
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.evaluation.writing import write_csv, write_plans
from drivor_ros.network.catalogue import DEMO, RELEASES, locate
from drivor_ros.settings.schema import Settings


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
        run = _claim(bags, out, settings, window)
        if ray:
            from drivor_ros.evaluation.cluster import try_bags_on_ray

            reasons = try_bags_on_ray(ray, run.bags, run.settings, window, batch)
        else:
            reasons = [try_bag(outputs, run.settings, window, batch) for outputs in run.bags]
        failed = {outputs.name: why for outputs, why in zip(run.bags, reasons, strict=True) if why}
        if not any(outputs.count() for outputs in run.bags):
            release_folder(out, "outputs")  # so that a corrected command may use it
            raise BagError(next(iter(failed.values()), "no front frame lies in that window"))
        if not run.finished():
            raise BagError(next(iter(failed.values())))
        return _write_results(run, failed, notes)


def _write_results(run: Run, failed: dict[str, str], notes: Sequence[str]) -> dict[str, Any]:
    out, finished = run.folder, run.finished()
    tables = {outputs.name: frame_table(outputs.pieces(), run.settings) for outputs in finished}
    summary = summarise_run(run, tables)
    summary["failed_bags"] = failed
    summary["notes"] += notes
    with atomic_write(out / "summary.json", overwrite=True) as scratch:
        scratch.write_text(json.dumps(summary, indent=1, allow_nan=False))
    write_csv(out / "frames.csv", tables)
    for outputs in finished:
        target = out / "plans" if len(run.bags) == 1 else out / "plans" / outputs.name
        if summary["bags"][outputs.name]["planned"] and not target.exists():
            write_plans(target, outputs, run.settings)
    with atomic_write(out / "report.html", overwrite=True) as scratch:
        scratch.write_text(render_report(run, summary, tables), "utf-8")
    return summary


def _claim(bags: Sequence[BagLocation], out: Path, settings: Settings, window: Window) -> Run:
    # Absolute paths hold for a cluster's workers, and for later commands in other folders.
    weights = settings.checkpoint
    if weights not in RELEASES:
        file = locate(weights)
        weights = sha256_of(file)
        if settings.checkpoint != DEMO:
            settings = settings.updated({"checkpoint": str(file.resolve())})
    files = settings.files()
    settings = settings.updated({name: str(file) for name, file in files.items()})
    facts = {
        "bags": _describe_bags(bags),
        "settings": settings.flat(),
        "weights": weights,
        "files": {name: sha256_of(file) for name, file in files.items()},
        "window": asdict(window),
    }

    def upgrade(stored: Facts) -> Facts:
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

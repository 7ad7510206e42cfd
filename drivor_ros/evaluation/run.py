"""`drivor eval`: from bags to a folder of results."""

import csv
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivor_ros.bags.reader import fingerprint
from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import write_bag
from drivor_ros.core.files import atomic_write
from drivor_ros.core.geometry import rigid, xyz
from drivor_ros.core.run_folder import claim_folder, release_folder
from drivor_ros.errors import BagError
from drivor_ros.evaluation.bag_job import try_bag
from drivor_ros.evaluation.measures import Table, frame_table, join
from drivor_ros.evaluation.records import PLANNED, BagOutputs, Run, restore
from drivor_ros.evaluation.report import render_report
from drivor_ros.evaluation.summary import prediction_quality, summarise
from drivor_ros.evaluation.truth.recording import Window
from drivor_ros.network.catalogue import RELEASES, locate, sha256_of
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.ros.messages.plan import path_message
from drivor_ros.ros.messages.sensors import transforms
from drivor_ros.settings.schema import Settings


def evaluate(
    bags: Sequence[Path],
    out: Path,
    settings: Settings,
    window: Window,
    ray: str | None = None,
    batch: int | None = None,
) -> dict[str, Any]:
    """Returns what it writes as summary.json. A second call goes on where the first stopped."""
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
    finished = run.finished()
    if not finished:
        raise BagError(next(iter(failed.values())))

    tables = {o.name: frame_table(o.pieces()) for o in finished}
    states = [outputs.state() for outputs in finished]
    summary: dict[str, Any] = summarise(join(list(tables.values()))) | {
        "prediction": prediction_quality(piece for o in finished for piece in o.pieces()),
        "checkpoint": run.settings.checkpoint,
        "engine": " and ".join(sorted({state["engine"] for state in states} - {""})),
        "style": settings.style,
        "weights": settings.weights.model_dump(),
        "steadiness": settings.steadiness,
        "search": settings.search,
        "reasons": {title: why for state in states for title, why in state["problems"].items()},
        "notes": sorted({note for state in states for note in state["notes"]}),
        "failed_bags": failed,
        "bags": {name: summarise(table) for name, table in tables.items()},
    }
    with atomic_write(out / "summary.json", overwrite=True) as scratch:
        scratch.write_text(json.dumps(summary, indent=1, allow_nan=False))
    _write_csv(out / "frames.csv", tables)
    for outputs in finished:
        target = out / "plans" if len(run.bags) == 1 else out / "plans" / outputs.name
        if summary["bags"][outputs.name]["planned"] and not target.exists():
            _write_plans(target, outputs, run.settings)
    with atomic_write(out / "report.html", overwrite=True) as scratch:
        scratch.write_text(render_report(run, summary, tables), "utf-8")
    return summary


def _claim(bags: Sequence[Path], out: Path, settings: Settings, window: Window) -> Run:
    # Absolute paths hold for a cluster's workers, and for later commands in other folders.
    weights = settings.checkpoint
    if weights not in RELEASES:
        file = locate(weights)
        weights = sha256_of(file)
        if settings.checkpoint != "demo":
            settings = settings.updated({"checkpoint": str(file.resolve())})
    if settings.map.file:
        settings = settings.updated(
            {"map.file": str(Path(settings.map.file).expanduser().resolve())}
        )
    named, seen = {}, Counter[str]()
    for bag in bags:
        name = bag.resolve().name
        seen[name] += 1
        try:
            identity = fingerprint(bag)
        except BagError:  # it is reported when its turn comes
            identity = ""
        named[name + f"~{seen[name]}" * (seen[name] > 1)] = str(bag.resolve()), identity
    facts = {
        "bags": named,
        "settings": settings.flat(),
        "weights": weights,
        "window": asdict(window),
    }
    claim_folder(out, "eval", facts)
    return Run(out)


def _write_csv(path: Path, tables: dict[str, Table]) -> None:
    with (
        atomic_write(path, overwrite=True) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        columns = next((list(table) for table in tables.values() if table), [])
        writer.writerow(["bag", *columns])
        for name, table in tables.items():
            text = "'" + name if name[:1] in "=+-@\t\r" else name  # else a spreadsheet runs it
            writer.writerows([text, *row] for row in zip(*map(_cells, table.values()), strict=True))


def _cells(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind != "f":
        return column
    return np.where(np.isnan(column), "", column.round(6).astype(object))


def _write_plans(path: Path, outputs: BagOutputs, settings: Settings) -> None:
    offset, time = rigid(np.eye(3), xyz(settings.odometry.offset)), 0
    with write_bag(path) as write:
        for piece in outputs.pieces():
            for record in piece[piece["outcome"] == PLANNED]:
                planned = restore(record, settings)
                stamp, ego = planned.capture.stamp, planned.capture.ego
                time = max(stamp, time + 1)  # the order must survive a loop in the stamps
                car = {ego.child_frame or "base_link": ego.pose @ offset}
                write("/tf", time, transforms(bag_type, stamp, ego.frame, car))
                write("/drivor/path", time, path_message(bag_type, planned))
                write("/drivor/markers", time, markers_message(bag_type, planned, settings))

"""Writes an evaluation's frames as a table, and its plans as a bag."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import Serialised, write_bag
from drivor_ros.core.files import atomic_write
from drivor_ros.core.geometry import rigid, xyz
from drivor_ros.evaluation.measures import Table
from drivor_ros.evaluation.outputs import BagOutputs, Run
from drivor_ros.evaluation.records import PLANNED, saved_decision
from drivor_ros.network.info import read_info
from drivor_ros.ros.messages.markers import MARKERS_TYPE, cleared_markers, markers_message
from drivor_ros.ros.messages.plan import path_message, plan_message, withdrawn_path, withdrawn_plan
from drivor_ros.ros.messages.sensors import jpeg_image, transforms


def write_csv(path: Path, tables: dict[str, Table]) -> None:
    with (
        atomic_write(path, overwrite=True) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        columns = next((list(table) for table in tables.values() if table), [])
        writer.writerow(["bag", *columns])
        for name, table in tables.items():
            writer.writerows(
                [_as_text(name), *row] for row in zip(*map(_cells, table.values()), strict=True)
            )


def _as_text(text: str) -> str:
    """A spreadsheet would run one that begins as a formula does."""
    return "'" + text if text.startswith(tuple("=+-@\t\r")) else text


def _cells(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind == "O":
        return np.array([_as_text(cell) for cell in column], object)
    if column.dtype.kind != "f":
        return column
    return np.where(np.isnan(column), "", column.round(6).astype(object))


def write_plans(path: Path, outputs: BagOutputs, run: Run) -> None:
    """What the node would have published."""
    settings, front = run.settings, read_info(run.settings.checkpoint).rig["front"]
    offset = rigid(np.eye(3), xyz(settings.odometry.offset))
    withdrawals = {each.after: each for each in outputs.state().withdrawals}
    planned = (each for each in outputs.with_snapshots() if each[0]["outcome"] == PLANNED)
    checkpoint = settings.checkpoint, run.weights_sha256
    time = 0  # [ns] of logging, whose order must survive a loop in the stamps
    with write_bag(path) as write:
        for count, (record, snapshot) in enumerate(planned, 1):
            decision = saved_decision(record, settings)
            stamp, ego = decision.capture.stamp, decision.capture.ego
            time = max(stamp, time + 1)
            car = {ego.child_frame or "base_link": ego.pose @ offset}
            write("/tf", time, transforms(bag_type, stamp, ego.frame, car))
            write("/drivor/path", time, path_message(bag_type, decision))
            write("/drivor/plan", time, plan_message(bag_type, decision, {}, *checkpoint))
            if snapshot.markers:
                write("/drivor/markers", time, Serialised(MARKERS_TYPE, snapshot.markers))
            else:
                write("/drivor/markers", time, markers_message(bag_type, decision, settings))
            if view := snapshot.view(front, decision.plan, settings):
                write("/drivor/view/compressed", time, jpeg_image(bag_type, stamp, "", view))
            if ended := withdrawals.get(count):
                time = max(ended.stamp, time + 1)
                where = bag_type, ended.stamp, ended.frame
                write("/drivor/path", time, withdrawn_path(*where))
                write("/drivor/plan", time, withdrawn_plan(*where, ended.reason))
                write("/drivor/markers", time, cleared_markers(bag_type, decision, ended.stamp))

"""Writes an evaluation's frames as a table, and its plans as a bag."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import write_bag
from drivor_ros.core.files import atomic_write
from drivor_ros.core.geometry import rigid, xyz
from drivor_ros.evaluation.measures import Table
from drivor_ros.evaluation.outputs import BagOutputs
from drivor_ros.evaluation.records import PLANNED, saved_decision
from drivor_ros.ros.messages.markers import cleared_markers, markers_message
from drivor_ros.ros.messages.plan import path_message, withdrawn_path
from drivor_ros.ros.messages.sensors import transforms
from drivor_ros.settings.schema import Settings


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


def write_plans(path: Path, outputs: BagOutputs, settings: Settings) -> None:
    """What the node would have published."""
    offset = rigid(np.eye(3), xyz(settings.odometry.offset))
    withdrawals = {each.after: each for each in outputs.state().withdrawals}
    planned = (record for record in outputs.records() if record["outcome"] == PLANNED)
    time = 0  # [ns] of logging, whose order must survive a loop in the stamps
    with write_bag(path) as write:
        for count, record in enumerate(planned, 1):
            decision = saved_decision(record, settings)
            stamp, ego = decision.capture.stamp, decision.capture.ego
            time = max(stamp, time + 1)
            car = {ego.child_frame or "base_link": ego.pose @ offset}
            write("/tf", time, transforms(bag_type, stamp, ego.frame, car))
            write("/drivor/path", time, path_message(bag_type, decision))
            write("/drivor/markers", time, markers_message(bag_type, decision, settings))
            if ended := withdrawals.get(count):
                time = max(ended.stamp, time + 1)
                write("/drivor/path", time, withdrawn_path(bag_type, ended.stamp, ended.frame))
                write("/drivor/markers", time, cleared_markers(bag_type, decision, ended.stamp))

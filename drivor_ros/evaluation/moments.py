"""A run's worst moments, as pictures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from drivor_ros.core.arrays import Image
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.evaluation.measures import Table
from drivor_ros.evaluation.outputs import BagOutputs, Run
from drivor_ros.evaluation.records import PLANNED, saved_decision
from drivor_ros.evaluation.top_down import top_down
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.network.info import CheckpointInfo, read_info
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.pictures import camera_view
from drivor_ros.settings.schema import Settings

_COUNT = 6
_APART = 3.0  # [s] neighbouring frames would show one moment many times
_TOP_DOWN_SIZE = (380, 460)


@dataclass(frozen=True)
class Moment:
    bag: str
    figures: dict[str, float]  # its row of the table
    picture: Image


def worst_moments(run: Run, tables: dict[str, Table], agent: str) -> list[Moment]:
    """Where the agent's PDMS is lowest and, among equals or without one, its error is highest."""
    ranked = []
    for name, table in tables.items():
        if not table:
            continue
        error, scores = table[f"{agent}.ade"], np.nan_to_num(table[f"{agent}.pdms"], nan=1.0)
        open_rows = np.isfinite(error)
        for _ in range(_COUNT):
            if (rows := np.flatnonzero(open_rows)).size:
                row = rows[np.lexsort((-error[rows], scores[rows]))[0]]
                ranked.append((scores[row], -error[row], name, int(row)))
                open_rows &= np.abs(table["time"] - table["time"][row]) > _APART
    worst = [(name, row) for *_, name, row in sorted(ranked)[:_COUNT]]
    pictures: dict[tuple[str, int], Image] = {}
    for outputs in run.bags:
        if rows_wanted := {row for name, row in worst if name == outputs.name}:
            end = tables[outputs.name]["time"][max(rows_wanted)]
            drawn = _draw(run, outputs, rows_wanted, end)
            pictures |= {(outputs.name, row): picture for row, picture in drawn}
    return [
        Moment(
            name,
            {column: values[row] for column, values in tables[name].items()},
            pictures[name, row],
        )
        for name, row in worst
        if (name, row) in pictures
    ]


def _draw(run: Run, outputs: BagOutputs, rows: set[int], end: float) -> Iterator[tuple[int, Image]]:
    """Images are not kept in an evaluation, so the bag is read once more."""
    settings, checkpoint = run.settings, read_info(run.settings.checkpoint)
    records = {row: record.copy() for row, record in enumerate(outputs.records()) if row in rows}
    with outputs.bag.open() as bag:
        recording, window = Recording(bag, settings, checkpoint), replace(run.window, end=end)
        for frame, seen in recording.frames(attrgetter("observation"), window, rows.__contains__):
            if frame.scene is None or frame.future is None:
                continue
            record = records[frame.number]
            plan = saved_decision(record, settings).plan if record["outcome"] == PLANNED else None
            parts, shape = [], _TOP_DOWN_SIZE
            if seen:
                parts.append(_cameras(seen.images, checkpoint, plan, settings))
                shape = _TOP_DOWN_SIZE[0], len(parts[0])
            above = top_down(shape, frame.scene, plan, settings.vehicle, frame.future[:POSE_COUNT])
            yield frame.number, np.hstack([*parts, above])


def _cameras(
    images: Mapping[str, Image], checkpoint: CheckpointInfo, plan: Plan | None, settings: Settings
) -> Image:
    heat = None
    if settings.view.attention:
        from drivor_ros.network.engine import shared_engine  # which imports torch

        heat = shared_engine(settings).attention(images)
    rig, size = checkpoint.rig, checkpoint.image_size
    return camera_view(images, rig, size, plan, settings.vehicle.width, heat)

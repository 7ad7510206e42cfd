"""Two runs on the frames that both have planned."""

from collections import Counter
from typing import Any

import numpy as np

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.errors import InputError
from drivor_ros.evaluation.intervals import blocks_of, mean_and_margin
from drivor_ros.evaluation.measures import Table, frame_table, join
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.records import PLANNED

_FIGURES = ("ade", "fde", "heading_4s", "jump", "speed", "pdms", *SUB_SCORES, "epdms")


def compare(first: Run, second: Run) -> dict[str, Any]:
    """For each figure: `a`, `b`, their `difference` (b - a) and its 95% `interval`."""
    (a, rows_a), (b, rows_b) = _planned(first), _planned(second)
    if not (shared := [key for key in rows_a if key in rows_b]):
        raise InputError(f"{first.folder} and {second.folder} have no planned frame in common")
    in_a, in_b = ([rows[key] for key in shared] for rows in (rows_a, rows_b))
    blocks, figures = blocks_of(a["bag"][in_a], a["time"][in_a]), {}
    for name in _FIGURES:
        before, after = a[f"planner.{name}"][in_a], b[f"planner.{name}"][in_b]
        if (both := np.isfinite(after - before)).any():
            difference, margin = mean_and_margin(after - before, blocks)
            interval = None if np.isnan(margin) else [difference - margin, difference + margin]
            means = {"a": before[both].mean(), "b": after[both].mean()}
            figures[name] = means | {"difference": difference, "interval": interval}
    counts = {"planned_a": len(rows_a), "planned_b": len(rows_b), "frames": len(shared)}
    return counts | {"blocks": len(set(blocks)), "figures": figures}


def _planned(run: Run) -> tuple[Table, dict[tuple[float, ...], int]]:
    """Frames are known by what they hold, so that a bag may have moved or been converted."""
    tables = [frame_table(outputs.pieces(), run.settings) for outputs in run.finished()]
    table = join([t | {"bag": np.full(len(t["time"]), n)} for n, t in enumerate(tables) if t])
    rows: dict[tuple[float, ...], int] = {}
    seen = Counter[tuple[float, ...]]()
    for row in np.flatnonzero(np.equal(table.get("outcome", ""), PLANNED)):
        # The time tells apart a loop's laps, and the speed drives whose clocks started alike.
        marks = table["stamp"][row], table["time"][row], table["speed"][row]
        seen[marks] += 1
        rows[*marks, seen[marks]] = int(row)
    return table, rows

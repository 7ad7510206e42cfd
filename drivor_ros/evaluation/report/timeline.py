"""Each bag's figures over time, and which of its frames the page shows in full."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from drivor_ros.evaluation.incidents import KINDS, Incident, incidents_of, subject_of
from drivor_ros.evaluation.measures import Table
from drivor_ros.evaluation.outputs import BagOutputs, Run
from drivor_ros.evaluation.report.moments import listed

MOST_MOMENTS = 400  # besides those of incidents: each takes up to 80 kB
_PLOTTED = {
    "speed": ("driver", "network", "planner"),
    "ade": ("constant_velocity", "network", "planner"),
    "pdms": ("constant_velocity", "driver", "network", "planner"),
}
_ERRORS, _ERRORS_APART = 3, 3.0  # of each bag, [s]


class BagTimeline(NamedTuple):
    outputs: BagOutputs
    table: Table
    highlights: list[Incident]  # its incidents, then its largest errors
    rows: list[int]  # shown in full

    def as_json(self) -> dict[str, Any]:
        table = self.table
        plots = {
            name: {
                agent: listed(values, 3)
                for agent in agents
                if np.isfinite(values := table[f"{agent}.{name}"]).any()
            }
            for name, agents in _PLOTTED.items()
        }
        marks = {kind: np.flatnonzero(table["incident"] == kind) for kind in KINDS}
        marks["slowed by a rule"] = np.flatnonzero(table["slowed_by"] != "")
        return {
            "path": str(self.outputs.bag.path),
            "firstFrame": self.outputs.state().first_frame,
            "times": listed(table["time"], 3),
            "plots": {name: lines for name, lines in plots.items() if lines},
            "marks": {kind: rows.tolist() for kind, rows in marks.items() if len(rows)},
            "rows": self.rows,
            "map": self.outputs.map_sketch(),
        }


def timelines_of(run: Run, tables: Mapping[str, Table]) -> tuple[list[BagTimeline], int]:
    """With the step between the frames that are shown in full. No incident is left out."""
    bags = [(outputs, tables[outputs.name]) for outputs in run.finished() if tables[outputs.name]]
    every = max(math.ceil(sum(len(table["time"]) for _, table in bags) / MOST_MOMENTS), 1)
    timelines = []
    for outputs, table in bags:
        highlights = [*incidents_of(table), *_largest_errors(table)]
        rows = {*range(0, len(table["time"]), every), *(each.shown for each in highlights)}
        timelines.append(BagTimeline(outputs, table, highlights, sorted(rows)))
    return timelines, every


def worst_first(timelines: list[BagTimeline]) -> list[tuple[int, Incident]]:
    """The highlights of all bags, each with its bag's number."""

    def harm(item: tuple[int, Incident]) -> tuple[int, float]:
        number, highlight = item
        if highlight.kind in KINDS:
            return KINDS.index(highlight.kind), 0.0
        return len(KINDS), -timelines[number].table["planner.ade"][highlight.shown]

    found = [(n, each) for n, timeline in enumerate(timelines) for each in timeline.highlights]
    incidents = sum(each.kind in KINDS for _, each in found)
    return sorted(found, key=harm)[: incidents + _ERRORS]


def _largest_errors(table: Table) -> list[Incident]:
    errors = table["planner.ade"].copy()
    found: list[Incident] = []
    while subject_of(table) == "planner" and len(found) < _ERRORS and np.isfinite(errors).any():
        row = int(np.nanargmax(errors))
        found.append(Incident(f"{errors[row]:.1f} m from the driver", row, row, row))
        errors[np.abs(table["time"] - table["time"][row]) <= _ERRORS_APART] = np.nan
    return found

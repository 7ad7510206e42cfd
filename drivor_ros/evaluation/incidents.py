"""The spells of a drive in which the plan would have done harm, or there was none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.evaluation.measures import Table
from drivor_ros.evaluation.records import NO_IMAGES, PLANNED

# The worst first. Each has the figure that shows it, by being below a limit.
_SHOWN_BY = {
    "collision": ("collision", 1.0),
    "off road": ("drivable_area", 1.0),
    "red light": ("v2_signals", 1.0),
    "wrong way": ("v2_direction", 0.5),  # v1's also counts a turn that cuts its junction's lane
    "near miss": ("ttc", 1.0),
}
KINDS = (*_SHOWN_BY, "no plan")
_APART = 2.0  # [s] frames of one kind that lie nearer belong to one incident


class Incident(NamedTuple):
    kind: str
    first: int  # rows of the bag's table
    last: int
    shown: int  # the row that stands for it


def subject_of(table: Table) -> str:
    """Whose driving is judged: in a bag without images, the driver's."""
    return "driver" if np.any(table["outcome"] == NO_IMAGES) else "planner"


def incident_kinds(table: Table) -> NDArray[Any]:
    """For each frame the worst that applies, or ''."""
    subject = subject_of(table)
    applies = {
        kind: table[f"{subject}.{name}"] < limit for kind, (name, limit) in _SHOWN_BY.items()
    }
    applies["collision"] |= table["collides_before_the_end"]
    applies["no plan"] = ~np.isin(table["outcome"], (PLANNED, NO_IMAGES))
    return np.select(list(applies.values()), list(applies), "").astype(object)


def could_show(table: Table, kind: str) -> bool:
    """Whether the bag has the inputs to tell an incident of this kind."""
    if kind not in _SHOWN_BY:
        return True
    return bool(np.isfinite(table[f"{subject_of(table)}.{_SHOWN_BY[kind][0]}"]).any())


def incidents_of(table: Table) -> list[Incident]:
    """The worst kind first, and within a kind in their order."""
    found = []
    for kind in KINDS if table else ():
        rows = np.flatnonzero(table["incident"] == kind)
        for spell in np.split(rows, np.flatnonzero(np.diff(table["time"][rows]) > _APART) + 1):
            if len(spell):
                first, middle, last = spell[[0, len(spell) // 2, -1]].tolist()
                found.append(Incident(kind, first, last, middle))
    return found

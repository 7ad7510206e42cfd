"""Finds one camera on two topics, also where one copy is late, resized or encoded anew."""

from collections import deque
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.checks.glance import Glance

_SAME_VIEW = 0.95  # correlation; two cameras of a rig stay under 0.8
_SAME_EDGES = 0.7  # likewise
_CLEAR_EDGE = 4.0  # [levels]
_FRAMES = 3  # how many of each camera's latest pictures are compared
_LATEST_COPY = SECOND * 6 // 10  # later, a turn could show one camera what another saw


class DuplicateWatch:
    def __init__(self) -> None:
        self._recent: deque[Mapping[str, Glance]] = deque(maxlen=_FRAMES)
        self._stamp = 0  # [ns] of the latest

    def update(self, glances: Mapping[str, Glance], stamp: int) -> Problem | None:
        if self._recent and stamp - self._stamp > _LATEST_COPY:
            self._recent.clear()
        self._stamp = stamp
        self._recent.append(glances)
        alike = [
            (first, second)
            for first, second in combinations(glances, 2)
            if any(
                _is_same_view(glances[first], earlier[second])
                or _is_same_view(earlier[first], glances[second])
                for earlier in self._recent
            )
        ]
        if not alike:
            return None
        names = dict.fromkeys(name for pair in alike for name in pair)
        return Problem(Cause.DUPLICATE_CAMERA, f"{' and '.join(names)} show the same picture")


def _is_same_view(first: Glance, second: Glance) -> bool:
    if first.detail is None or second.detail is None:
        return False
    if first.detail @ second.detail <= _SAME_VIEW:
        return False
    # One bright spot, such as either end of a tunnel, can outweigh all that differs around it.
    ours, theirs = _edges(first), _edges(second)
    return bool(ours @ theirs > _SAME_EDGES * np.linalg.norm(ours) * np.linalg.norm(theirs))


def _edges(glance: Glance) -> Floats:
    """Strong ones count no more than clear ones."""
    return np.clip(np.diff(glance.cells, axis=1), -_CLEAR_EDGE, _CLEAR_EDGE).ravel()

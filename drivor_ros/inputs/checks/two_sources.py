"""Notices two publishers on the odometry's topic: its position goes back and forth."""

import math
from collections import deque
from itertools import pairwise

from drivor_ros.core.arrays import Floats
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND

_APART = 0.25  # [m] nearer publishers do no harm
_EVENTS = 5  # in a row: noise does not repeat itself so often
_ALIKE = 0.2  # of a leap: how nearly the next one must undo it
_WITHIN = 5 * SECOND  # all those events
_HOLD = 3 * SECOND // 2  # longer than a slow publisher's period


class TwoSources:
    def __init__(self) -> None:
        self._leaps: deque[tuple[int, complex]] = deque(maxlen=_EVENTS)
        self._late: deque[int] = deque(maxlen=_EVENTS)
        self._changes: deque[int] = deque(maxlen=_EVENTS)
        self._found: tuple[int, str] | None = None

    def add_step(self, stamp: int, unexplained: Floats) -> None:
        """`unexplained` (2,) [m] is the part of a step that the motion does not account for."""
        if abs(leap := complex(*unexplained)) < _APART:
            return
        self._leaps.append((stamp, leap))
        stamps, leaps = zip(*self._leaps, strict=True)
        if all(abs(a + b) < _ALIKE * abs(a) for a, b in pairwise(leaps)):
            self._note(stamps, f"its position goes back and forth by {abs(leap):.1f} m")

    def add_late(self, stamp: int, difference: Floats) -> None:
        """`difference` (2,) [m] lies between two positions for the same moment."""
        if (apart := math.hypot(*difference)) >= _APART:
            self._late.append(stamp)
            self._note(tuple(self._late), f"it has two positions at once, {apart:.1f} m apart")

    def add_change_of_frames(self, stamp: int) -> None:
        self._changes.append(stamp)
        self._note(tuple(self._changes), "its frames keep changing")

    def problem(self, stamp: int) -> Problem | None:
        if self._found is None or stamp - self._found[0] > _HOLD:
            return None
        return Problem(Cause.TWO_ODOMETRIES, self._found[1])

    def _note(self, stamps: tuple[int, ...], detail: str) -> None:
        if len(stamps) == _EVENTS and 0 < stamps[-1] - stamps[0] <= _WITHIN:
            self._found = stamps[-1], detail

"""Runs the checks that look at the pictures, in the order in which their causes are named."""

from collections.abc import Iterable, Mapping

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.inputs.checks.alternating import AlternationWatch
from drivor_ros.inputs.checks.blank import blank_problem
from drivor_ros.inputs.checks.duplicate import DuplicateWatch
from drivor_ros.inputs.checks.frozen import FrozenWatch
from drivor_ros.inputs.checks.glance import Glance
from drivor_ros.inputs.checks.stuck_odometry import StuckOdometryWatch
from drivor_ros.inputs.ego import EgoState
from drivor_ros.settings.groups import Checks


class PictureChecks:
    """For the frames of one epoch, in their order. Frames may be left out."""

    def __init__(self, enabled: Checks, cameras: Iterable[str]) -> None:
        self._enabled = enabled
        self._frozen = {name: FrozenWatch(is_front=name == "front") for name in cameras}
        self._alternation = {name: AlternationWatch() for name in self._frozen}
        self._duplicates = DuplicateWatch()
        self._stuck_odometry = StuckOdometryWatch()

    def update(self, glances: Mapping[str, Glance], stamp: int, ego: EgoState) -> Problem | None:
        enabled = self._enabled
        if enabled.blank and (blank := blank_problem(glances)):
            return blank
        # Each of the others remembers, so each sees the frame even if another refuses it.
        found = [
            self._find_frozen(glances, ego) if enabled.frozen else None,
            self._find_alternating(glances, stamp) if enabled.alternating else None,
            self._duplicates.update(glances, stamp) if enabled.duplicate else None,
            self._stuck_odometry.update(glances, stamp, ego) if enabled.stuck_odometry else None,
        ]
        return next((problem for problem in found if problem), None)

    def _find_frozen(self, glances: Mapping[str, Glance], ego: EgoState) -> Problem | None:
        distances = {name: self._frozen[name].update(glances[name], ego) for name in glances}
        frozen = [f"{name}, for {metres:.1f} m" for name, metres in distances.items() if metres]
        return Problem(Cause.FROZEN_IMAGE, "; ".join(frozen)) if frozen else None

    def _find_alternating(self, glances: Mapping[str, Glance], stamp: int) -> Problem | None:
        names = [name for name in glances if self._alternation[name].update(glances[name], stamp)]
        detail = f"the picture of {' and '.join(names)} jumps between two views"
        return Problem(Cause.ALTERNATING_CAMERAS, detail) if names else None

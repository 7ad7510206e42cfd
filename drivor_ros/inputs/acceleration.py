"""The optional acceleration topic."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import xyz
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND, nanoseconds, stamp_of
from drivor_ros.settings.schema import Settings

MAX_ACCELERATION = 20.0  # [m/s²] no tyre gives more
_MAX_AGE = nanoseconds(0.2)
_MAX_DISAGREEMENT = 2.0  # [m/s²] with the odometry, over the same stretch of time
_GRAVITY_SHOWS = 6.0  # [m/s²] up or down, on average
_DISTRUST = 5 * SECOND  # after a disagreement: a wrong sign shows only while the speed changes


class _Reading(NamedTuple):
    stamp: int  # [ns]
    frame: str
    value: tuple[float, float, float]  # [m/s²]


class MeasuredAcceleration:
    def __init__(self, settings: Settings) -> None:
        self.problem: Problem | None = None
        self._window = max(nanoseconds(settings.acceleration.window), _MAX_AGE)
        self._is_checked = settings.checks.acceleration
        self._recent: deque[_Reading] = deque(maxlen=500)
        self._contradiction: tuple[int, str] | None = None  # the latest, with its stamp

    def add(self, message: Any) -> None:
        frame = message.header.frame_id.lstrip("/")
        self._recent.append(_Reading(stamp_of(message), frame, xyz(message.accel.accel.linear)))

    def or_else(self, derived: Floats, stamp: int, child_frame: str) -> Floats:
        """The latest value (3,) up to `stamp`, or the one `derived` from odometry if in doubt."""
        if not self._recent:
            return derived
        readings = [each for each in self._recent if 0 <= stamp - each.stamp <= self._window]
        fault = self._fault(readings, derived, stamp, child_frame)
        self.problem = Problem(Cause.ACCELERATION_UNUSED, fault) if fault else None
        return derived if fault else np.array(readings[-1].value, np.float64)

    def _fault(self, readings: list[_Reading], derived: Floats, stamp: int, child: str) -> str:
        if not readings or stamp - readings[-1].stamp > _MAX_AGE:
            return "it has no recent message"
        _, frame, value = readings[-1]
        if frame and child and frame != child:
            return f"it is in {frame}, not in the odometry's {child}"
        if not math.hypot(*value) < MAX_ACCELERATION:
            return f"it reads {value}"
        if not self._is_checked:
            return ""
        x, y, z = np.mean([reading.value for reading in readings], axis=0)
        if math.hypot(x - derived[0], y - derived[1]) > _MAX_DISAGREEMENT:
            theirs = f"({derived[0]:.1f}, {derived[1]:.1f})"
            self._contradiction = stamp, f"it reads ({x:.1f}, {y:.1f}) m/s², the odometry {theirs}"
        elif abs(z) > _GRAVITY_SHOWS:
            self._contradiction = stamp, f"it reads {z:.1f} m/s² upwards, so it includes gravity"
        if self._contradiction and 0 <= stamp - self._contradiction[0] <= _DISTRUST:
            return self._contradiction[1]
        return ""

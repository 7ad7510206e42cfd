"""The optional acceleration topic."""

import math
from collections import deque
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import xyz
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.inputs.ego import MAX_ACCELERATION

_MAX_AGE = nanoseconds(0.2)


class MeasuredAcceleration:
    def __init__(self) -> None:
        self.problem: Problem | None = None
        self._recent: deque[tuple[int, str, tuple[float, float, float]]] = deque(maxlen=500)

    def add(self, message: Any) -> None:
        frame = message.header.frame_id.lstrip("/")
        self._recent.append((stamp_of(message), frame, xyz(message.accel.accel.linear)))

    def at(self, stamp: int, child_frame: str) -> Floats | None:
        """The latest value up to `stamp`, if there is one to trust."""
        fault = "it has no recent message" if self._recent else ""
        for then, frame, value in reversed(self._recent):
            if not 0 <= stamp - then <= _MAX_AGE:
                continue
            if frame and child_frame and frame != child_frame:
                fault = f"it is in {frame}, not in the odometry's {child_frame}"
            elif not math.hypot(*value) < MAX_ACCELERATION:
                fault = f"it reads {value}"
            else:
                self.problem = None
                return np.array(value, np.float64)
            break
        self.problem = Problem(Cause.ACCELERATION_UNUSED, fault) if fault else None
        return None

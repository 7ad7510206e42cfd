"""The speed limit that Autoware's operator has set. It holds until another replaces it."""

import math
from typing import Any, NamedTuple

from drivor_ros.core.problems import Cause, Problem


class ExternalLimit(NamedTuple):
    speed: float = math.inf  # [m/s]
    problem: Problem | None = None  # then there must be no plan

    @classmethod
    def of(cls, message: Any) -> "ExternalLimit":
        if (speed := float(message.max_velocity)) >= 0:
            return cls(speed)
        return cls(problem=Problem(Cause.BAD_SPEED_LIMIT, f"it is {speed:g}"))

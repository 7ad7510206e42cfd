"""What the choice knows besides the network's output."""

from dataclasses import dataclass

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local

_MAX_ELAPSED = 1.01  # [s] plans further apart are not consecutive


@dataclass(frozen=True)
class PreviousPlan:
    """The last plan, seen from the present."""

    poses: Floats  # (8, 3) in the car's frame then
    origin: Floats  # (3,) that frame, in the car's frame now
    elapsed: float  # [s]
    weights: tuple[float, ...] | None = None  # under which it was chosen


@dataclass(frozen=True)
class Context:
    speed: float  # [m/s] forwards
    acceleration: float = 0.0  # [m/s²] forwards
    yaw_rate: float = 0.0  # [rad/s]
    previous: PreviousPlan | None = None
    delay: float = 0.0  # [s] from the capture until the plan is out
    to_the_goal: float | None = None  # [m] along the route; negative once past it
    stop_lines: Floats | None = None  # (K, 3) in the car's frame, facing the way of travel


def previous_plan(
    poses: Floats,
    then: Floats,
    now: Floats,
    elapsed: float,
    weights: tuple[float, ...] | None = None,
) -> PreviousPlan | None:
    """`then` and `now` (3,) are the car's poses in a fixed frame."""
    if not 0 < elapsed < _MAX_ELAPSED:
        return None
    return PreviousPlan(poses, to_local(now, then), elapsed, weights)

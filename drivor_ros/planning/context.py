"""What the choice knows besides the network's output."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local
from drivor_ros.world.map_view import MapView
from drivor_ros.world.prediction import Prediction
from drivor_ros.world.signals import Lamps

_MAX_ELAPSED = 1.01  # [s] plans further apart are not consecutive


@dataclass(frozen=True)
class PreviousPlan:
    """The last plan, seen from the present."""

    poses: Floats  # (8, 3) in the car's frame then
    origin: Floats  # (3,) that frame, in the car's frame now
    elapsed: float  # [s]
    weights: tuple[float, ...] | None = None  # under which it was chosen


@dataclass(frozen=True)
class Memory:
    """What the rules carry from one frame to the next. Gates are named by their keys."""

    waiting_at: frozenset[object] = frozenset()  # the car is to stop at these gates
    going_through: frozenset[object] = frozenset()  # it was too near to stop when they closed
    halted_at: frozenset[object] = frozenset()  # stop signs at which it has made its full stop
    doubtful_for: float | None = None  # [s] no candidate has seemed safe to the network
    clear_for: float | None = None  # [s] one has
    is_braking_in_doubt: bool = False


@dataclass(frozen=True)
class Context:
    """In the frame of the rear axle at the capture. An input that does not exist is None."""

    speed: float  # [m/s] forwards
    acceleration: float = 0.0  # [m/s²] forwards
    yaw_rate: float = 0.0  # [rad/s]
    previous: PreviousPlan | None = None
    delay: float = 0.0  # [s] from the capture until the plan is out
    to_the_goal: float | None = None  # [m] along the route; negative once past it
    stop_lines: Floats | None = None  # (K, 3) facing the way of travel
    external_limit: float = math.inf  # [m/s]
    route: Floats | None = None  # (K, 3) its next few hundred metres
    objects: Prediction | None = None
    map: MapView | None = None
    signals: Mapping[str, Lamps] | None = None  # by id, those whose state is known
    memory: Memory = Memory()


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

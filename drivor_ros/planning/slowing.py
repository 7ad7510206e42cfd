"""Slows candidates along their own lines, as far as a rule's bound asks."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled, inlined
from drivor_ros.planning.trajectory import STEP, TIME_COUNT

GENTLE, FIRM, HARD = 2.0, 3.0, 6.0  # [m/s²] three strengths of braking
RESERVE = 1.2  # [s] of driving, kept in hand before a stop: controllers and brakes lag
_JERK, _URGENT_JERK = 5.0, 20.0  # [m/s³] the second is for braking that must be more than firm
_CORRECTION = 2.0  # [1/s] of the difference from the speed of the approach
_EXTRA = 1.5  # a late stop may use this multiple of the least braking that makes it
_SOONER, _MOST_SOONER = 0.5, 2.0  # a share of the distance that a late stop lacks; [m]
_SETTLING = 0.5  # [m/s²] the least braking, once there
_THERE = 0.2  # [m] nearer to its stop, the car does not creep on


class Timing(NamedTuple):
    """When N candidates are where on their lines."""

    distances: Floats  # (N, 41) [m]
    speeds: Floats  # (N, 41) [m/s]


@dataclass(frozen=True)
class Bound:
    """Top speeds or stops. Each number is for all candidates, or an array (N,) or (N, 41)."""

    reason: str
    top_speeds: Floats = field(default_factory=lambda: np.empty(0))  # [m/s] for each metre ahead
    stops: Floats | float = math.inf  # [m] along the line, for the rear axle
    stop_speeds: Floats | float = 0.0  # [m/s] of a stop that moves on, as behind another car
    hardest: Floats | float = GENTLE  # [m/s²] the braking that it may ask for
    reserve: float = RESERVE  # [s]
    objects: list[str] | None = None  # for each candidate, the one at fault


def slow(timing: Timing, bound: Bound, acceleration: float, delay: float) -> Timing:
    """The car has this `acceleration`, and goes on as it is for `delay` [s]."""
    stops, stop_speeds, hardest = (
        at_each_time(numbers, len(timing.speeds))
        for numbers in (bound.stops, bound.stop_speeds, bound.hardest)
    )
    slowed = Timing(timing.distances.copy(), timing.speeds.copy())
    scalars = float(bound.reserve), float(acceleration), float(delay)
    _slow(timing, slowed, bound.top_speeds, stops, stop_speeds, hardest, *scalars)
    return slowed


def at_each_time(numbers: Floats | float, count: int) -> Floats:
    """(N, 41)"""
    table = np.empty((count, TIME_COUNT))
    table.T[:] = np.asarray(numbers).T
    return table


def braking_distance(speed: float, deceleration: float, delay: float) -> float:
    return speed * delay + speed**2 / (2 * deceleration)


def sooner_if_late(stops: Floats, speed: float) -> Floats:
    """A lagging controller overruns a stop that is too near for the gentle approach.

    So the plan aims short of it, by less and less as the car wins its reserve back.
    """
    lacking = braking_distance(max(speed, 0.0), GENTLE, RESERVE) - stops
    return stops - np.clip(_SOONER * lacking, 0.0, _MOST_SOONER)


@compiled
def _slow(
    free: Timing,
    slowed: Timing,
    top_speeds: Floats,
    stops: Floats,
    stop_speeds: Floats,
    hardest: Floats,
    reserve: float,
    first_acceleration: float,
    delay: float,
) -> None:
    distances, speeds = slowed
    for n in range(len(speeds)):
        if not len(top_speeds) and stops[n, 0] == math.inf:
            continue
        acceleration, is_acting, passed = min(first_acceleration, 0.0), False, 0
        for k in range(TIME_COUNT - 1):
            distance, speed = distances[n, k], speeds[n, k]
            wish = math.inf
            if len(top_speeds):
                wish = _for_a_limit(_top_speed(top_speeds, distance, speed), speed, hardest[n, k])
            # A stop that moves and slows down counts where it is, and where it will end up.
            for then in k, TIME_COUNT - 1:
                room, moving = stops[n, then] - distance, stop_speeds[n, then]
                if room < math.inf:
                    wish = min(wish, _for_a_stop(room, speed, moving, hardest[n, k], reserve))
                if not stop_speeds[n, k]:
                    break
            jerk = _JERK if wish >= -FIRM else _URGENT_JERK
            if (k + 1) * STEP <= delay:  # until the plan is out, the car goes on as it is
                jerk = 0.0
            allowed = max(speed + STEP * max(wish, acceleration - jerk * STEP), 0.0)
            is_acting = is_acting or allowed < free.speeds[n, k + 1] - 1e-9
            if is_acting:
                while passed < TIME_COUNT - 1 and free.distances[n, passed + 1] <= distance:
                    passed += 1
                # No faster than the candidate is at that time, nor at this place, as in a bend.
                own = min(free.speeds[n, k + 1], _speed_near(free, n, passed, distance))
                speeds[n, k + 1] = min(allowed, own, speed + GENTLE * STEP)
                reached = distance + STEP * (speed + speeds[n, k + 1]) / 2
                distances[n, k + 1] = min(reached, distances[n, k + 1])
            acceleration = min((speeds[n, k + 1] - speed) / STEP, 0.0)


@inlined
def _speed_near(free: Timing, n: int, passed: int, distance: float) -> float:
    """At `distance`, which lies just after step `passed`, or two steps later if that is more."""
    last, share, most = TIME_COUNT - 1, 0.0, 0.0
    if passed < last:
        length = free.distances[n, passed + 1] - free.distances[n, passed]
        share = (distance - free.distances[n, passed]) / length
    for k in passed, passed + 2:
        before, after = free.speeds[n, min(k, last)], free.speeds[n, min(k + 1, last)]
        most = max(most, before + share * (after - before))
    return most


@inlined
def _top_speed(top_speeds: Floats, distance: float, speed: float) -> float:
    """The lowest within the reserve. The last one holds from there on."""
    last, lowest = len(top_speeds) - 1, math.inf
    for metre in range(int(min(distance, last)), int(min(distance + RESERVE * speed, last)) + 1):
        lowest = min(lowest, top_speeds[metre])
    return lowest


@inlined
def _for_a_limit(limit: float, speed: float, hardest: float) -> float:
    """[m/s²] It eases off as the speed nears the limit, and does not cross it."""
    spare = limit - speed
    size = min(math.sqrt(max(_JERK, hardest**2) * abs(spare)), abs(spare) / STEP)
    return max(math.copysign(size, spare), -hardest)


@inlined
def _for_a_stop(
    room: float, speed: float, stop_speed: float, hardest: float, reserve: float
) -> float:
    """[m/s²] the most that a stop allows which is `room` [m] ahead, and may be moving on."""
    needed = max(speed - stop_speed, 0.0) ** 2 / (2 * max(room, 1e-3))
    if room <= _THERE:
        return -min(max(needed, _SETTLING), hardest)
    # The speed of a good approach: its gentle braking distance plus the reserve fill the room,
    # together with the distance in which a moving stop could gently come to rest.
    reach = reserve**2 + 2 * room / GENTLE + (stop_speed / GENTLE) ** 2
    approach = GENTLE * (math.sqrt(reach) - reserve)
    slope = (stop_speed - speed) / (approach / GENTLE + reserve)  # [m/s²] how that speed changes
    wish = slope + _CORRECTION * (approach - speed)
    if needed >= GENTLE:
        wish = min(wish, -needed)
    # A stop that comes late is braked for harder at first, to win the reserve back.
    allowed = hardest if needed > GENTLE else min(hardest, FIRM)
    return max(wish, -min(max(GENTLE, _EXTRA * needed), allowed))

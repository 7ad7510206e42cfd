"""Slows a trajectory along its own line, as far as the rules' bounds ask."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.planning.context import Context
from drivor_ros.planning.trajectory import STEP, Trajectory

_GENTLE, FIRM, HARD = 2.0, 3.0, 6.0  # [m/s²] three strengths of braking
_JERK, _URGENT_JERK = 5.0, 20.0  # [m/s³] the second is for braking that must be more than firm
_RESERVE = 1.2  # [s] of driving, kept in hand before a stop: controllers and brakes lag
_CORRECTION = 2.0  # [1/s] of the difference from the speed of the approach
_EXTRA = 1.5  # a late stop may use this multiple of the least braking that makes it
_SETTLING = 0.5  # [m/s²] the least braking, once there
_THERE = 0.2  # [m] nearer to its stop, the car does not creep on


class Bound(NamedTuple):
    """Either a top speed, or a stop."""

    reason: str
    speed: float = math.inf  # [m/s]
    stop: float = math.inf  # [m] along the line, for the rear axle
    hardest: float = _GENTLE  # [m/s²] the braking that it may ask for


@dataclass(frozen=True)
class Slowing:
    """Another timing of a candidate's line, at its trajectory's times."""

    reason: str  # of the bound that acts first
    distances: Floats  # (41,) [m]
    speeds: Floats  # (41,) [m/s]
    stop: float  # [m] along the line, where that bound stops the rear axle; or infinity


def slow(free: Trajectory, bounds: Sequence[Bound], context: Context) -> Slowing | None:
    """None if the trajectory keeps within the bounds as it is."""
    distances, speeds = free.distances.copy(), free.speeds.copy()
    acceleration, acting = min(context.acceleration, 0.0), None
    for k, time in enumerate(free.times[:-1]):
        distance, speed = float(distances[k]), float(speeds[k])
        wishes = [_acceleration_for(bound, distance, speed) for bound in bounds]
        wish = min(wishes, default=math.inf)
        jerk = _JERK if wish > -FIRM else _URGENT_JERK
        if time + STEP <= context.delay:  # until the plan is out, the car goes on as it is
            jerk = 0.0
        allowed = max(speed + STEP * max(wish, acceleration - jerk * STEP), 0.0)
        if acting is None and allowed < free.speeds[k + 1] - 1e-9:
            acting = bounds[wishes.index(wish)]
        if acting:
            speeds[k + 1] = min(allowed, _own_speed(free, k + 1, distance), speed + _GENTLE * STEP)
            distances[k + 1] = min(distance + STEP * (speed + speeds[k + 1]) / 2, distances[k + 1])
        acceleration = min((speeds[k + 1] - speed) / STEP, 0.0)
    return Slowing(acting.reason, distances, speeds, acting.stop) if acting else None


def _acceleration_for(bound: Bound, distance: float, speed: float) -> float:
    """[m/s²] the most that the bound allows now."""
    if bound.stop == math.inf:
        spare = bound.speed - speed
        # Eases off as the speed nears the limit, and does not cross it.
        size = min(math.sqrt(_JERK * abs(spare)), abs(spare) / STEP)
        return max(math.copysign(size, spare), -bound.hardest)
    room = bound.stop - distance
    needed = speed**2 / (2 * max(room, 1e-3))
    if room <= _THERE:
        return -min(max(needed, _SETTLING), bound.hardest)
    # The speed of a good approach: its gentle braking distance plus the reserve fill the room.
    approach = _GENTLE * (math.sqrt(_RESERVE**2 + 2 * room / _GENTLE) - _RESERVE)
    slope = -speed / (approach / _GENTLE + _RESERVE)  # [m/s²] how fast that speed falls
    wish = slope + _CORRECTION * (approach - speed)
    if needed >= _GENTLE:
        wish = min(wish, -needed)
    # A stop that comes late is braked for harder at first, to win the reserve back.
    hardest = bound.hardest if needed > _GENTLE else FIRM
    return max(wish, -min(max(_GENTLE, _EXTRA * needed), hardest))


def _own_speed(free: Trajectory, index: int, distance: float) -> float:
    """No faster than the candidate is at that time, nor than it was at this place, as in a bend."""
    passed = np.interp(distance, free.distances, free.times)
    here = np.interp([passed, passed + 2 * STEP], free.times, free.speeds).max()
    return float(min(free.speeds[index], here))


def retimed(free: Trajectory, slowing: Slowing) -> Trajectory:
    poses = np.column_stack([np.interp(slowing.distances, free.distances, c) for c in free.poses.T])
    accelerations, yaw_rates = np.gradient(slowing.speeds, STEP), np.gradient(poses[:, 2], STEP)
    return Trajectory(free.times, poses, slowing.speeds, accelerations, yaw_rates)

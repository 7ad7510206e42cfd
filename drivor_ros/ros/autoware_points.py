"""A trajectory as Autoware's controller and validator need it: see docs/autoware.md."""

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import extended
from drivor_ros.planning.trajectory import STEP, Trajectory
from drivor_ros.world.polylines import distance_along, distances_of, interpolate

TIME, X, Y, HEADING, SPEED, ACCELERATION, YAW_RATE, _DISTANCE = range(8)  # of a point
_ZERO = 1e-3  # [m/s] Autoware takes a slower point for a stop
_STANDING = 0.1  # [m/s] its stop filter reports a slower car as at rest
_ENGAGE_SPEED, _ENGAGE_DISTANCE = 0.25, 0.5  # [m/s], [m]
_SOON, _MOVING_OFF = 0.5, 0.02  # [s], [m/s] a plan that is slower by then still waits
_LENGTH_AT_REST = 3.0  # [m]
_VALIDATOR_BRAKING, _MOST_ACCELERATION = 3.0, 9.0  # [m/s²]
_FIRST_STEP = 0.01  # [s] the car is past it when the trajectory arrives
_MIN_SPACING = 0.01  # [m]
_PADDING = 0.5  # [m] between the points beyond the stop
_LEAST_PADDING, _MOST_PADDING = 3, 40  # points


def autoware_points(trajectory: Trajectory, line: Floats) -> Floats:
    """(N, 7) from TIME to YAW_RATE. They end at rest, and go on along `line` (M, 3) at speed 0."""
    points, is_standing = _until_the_first_stop(trajectory), trajectory.speeds[0] < _STANDING
    if is_standing:
        points = _moving_off(points) if _moves_off(points) else _at_rest(points[:1])
    points = _distinct(points)
    end = points[-1, _DISTANCE]
    if is_standing:
        length = _LENGTH_AT_REST
    else:
        length = max(points[0, SPEED] ** 2 / (2 * _VALIDATOR_BRAKING), end + 2 * _PADDING)
    count = int(np.clip((length - end) / _PADDING, _LEAST_PADDING, _MOST_PADDING))
    padding = np.zeros((count, _DISTANCE + 1))
    padding[:, TIME] = trajectory.times[-1] + STEP * np.arange(1, count + 1)
    padding[:, X : HEADING + 1] = _beyond(
        line, points[-1], np.linspace(0, length - end, count + 1)[1:]
    )
    points[:, ACCELERATION] = np.clip(
        points[:, ACCELERATION], -_MOST_ACCELERATION, _MOST_ACCELERATION
    )
    return np.vstack([points, padding])[:, :_DISTANCE]


def _until_the_first_stop(trajectory: Trajectory) -> Floats:
    """Autoware follows places, not times, so it cannot wait somewhere and then go on."""
    motion = trajectory.speeds, trajectory.accelerations, trajectory.yaw_rates
    points = np.column_stack([trajectory.times, trajectory.poses, *motion, trajectory.distances])
    is_moving = points[:, SPEED] >= _ZERO
    if (stops := np.flatnonzero(is_moving[:-1] & ~is_moving[1:])).size:
        points = points[: stops[0] + 2]
        points[-1] = _at_rest(points[-1])
    if points[1, TIME] <= _FIRST_STEP:
        return points
    return np.insert(points, 1, interpolate(points, points[:, TIME], _FIRST_STEP), axis=0)


def _moves_off(points: Floats) -> bool:
    soon = np.interp(_SOON, points[:, TIME], points[:, SPEED])
    return bool(soon >= _MOVING_OFF and points[-1, _DISTANCE] > _ENGAGE_DISTANCE)


def _moving_off(points: Floats) -> Floats:
    """Its beginning, with at least the speed at which Autoware engages."""
    points = points[points[:, _DISTANCE] <= _LENGTH_AT_REST - _PADDING]
    is_leading = ~np.logical_or.accumulate(points[:, SPEED] >= _ENGAGE_SPEED)
    is_leading[-1] &= points[-1, SPEED] > 0
    points[is_leading, SPEED] = _ENGAGE_SPEED
    return points


def _distinct(points: Floats) -> Floats:
    """Autoware takes directions from neighbouring points."""
    kept = [points[0].copy()]
    for point in points[1:]:
        if point[_DISTANCE] - kept[-1][_DISTANCE] >= _MIN_SPACING:
            kept.append(point.copy())
        elif point[SPEED] == 0:  # the car stops at the point that stays
            kept[-1] = _at_rest(kept[-1])
    return np.array(kept)


def _beyond(line: Floats, point: Floats, distances: Floats) -> Floats:
    """Poses (N, 3) so far along `line` past `point`, which lies on it."""
    start = distance_along(line[:, :2].copy(), point[None, X : Y + 1].copy())[0]
    line = extended(line, distances[-1] + 1)
    return interpolate(line, distances_of(line), start + distances)


def _at_rest(points: Floats) -> Floats:
    resting = points.copy()
    resting[..., SPEED : YAW_RATE + 1] = 0.0
    return resting

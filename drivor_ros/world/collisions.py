"""At-fault collisions and time to collision."""

import math

import numpy as np
from numba import njit

from drivor_ros.core.arrays import Floats
from drivor_ros.world.footprints import Footprints
from drivor_ros.world.polygons import holds
from drivor_ros.world.scene import STOPPED_SPEED, Objects, Road

_AHEAD, _BEHIND = math.cos(math.radians(30)), math.cos(math.radians(150))
_LOOK_AHEAD = (0, 3, 6, 9)  # steps
Box = tuple[float, float, float, float, float, float]  # x, y, cos, sin, half length, half width


@njit(cache=True)
def collision_scores(footprints: Footprints, objects: Objects, road: Road) -> Floats:
    times, count = footprints.x.shape
    scores, bounds = np.ones(count), _bounds(footprints, 0.0)
    for m in range(len(objects.poses)):
        penalty = 0.5 if objects.static[m] else 0.0
        settled = scores <= penalty  # or, later, excused
        for t in range(times):
            if not _is_near(bounds, t, objects, m, t):
                continue
            other = _object_box(objects, m, t)
            for n in range(count):
                if not settled[n] and _overlap(_car_box(footprints, t, n, 0.0), other):
                    settled[n] = True
                    if _is_at_fault(footprints, t, n, other, objects.stopped[m], road):
                        scores[n] = penalty
    return scores


@njit(cache=True)
def ttc_scores(footprints: Footprints, objects: Objects, road: Road) -> Floats:
    times, count = footprints.x.shape
    scores, bounds = np.ones(count), [_bounds(footprints, steps / 10) for steps in _LOOK_AHEAD]
    for m in range(len(objects.poses)):
        settled = scores == 0
        for t in range(times):
            for index, steps in enumerate(_LOOK_AHEAD):
                if not _is_near(bounds[index], t, objects, m, t + steps):
                    continue
                other = _object_box(objects, m, t + steps)
                for n in range(count):
                    if settled[n] or footprints.speed[t, n] < 0.005:
                        continue
                    if _overlap(_car_box(footprints, t, n, steps / 10), other):
                        settled[n] = True
                        scores[n] = 0.0 if _is_a_threat(footprints, t, n, other, road) else 1.0
    return scores


@njit(cache=True)
def _is_at_fault(
    footprints: Footprints, t: int, n: int, other: Box, stopped: bool, road: Road
) -> bool:
    if footprints.speed[t, n] <= STOPPED_SPEED:
        return False
    if stopped:
        return True
    if _bearing_cosine(footprints, t, n, other) < _BEHIND:
        return False
    x, y, cos, sin, half_length, half_width = _car_box(footprints, t, n, 0.0)
    front_edge = x + half_length * cos, y + half_length * sin, cos, sin, 0.0, half_width
    return _overlap(front_edge, other) or _is_out_of_lane(footprints, t, n, road)


@njit(cache=True)
def _is_a_threat(footprints: Footprints, t: int, n: int, other: Box, road: Road) -> bool:
    bearing = _bearing_cosine(footprints, t, n, other)
    if bearing > _AHEAD or bearing < _BEHIND:
        return bearing > _AHEAD
    x, y = _axle(footprints, t, n)
    for p in range(len(road.intersections.boxes)):
        if holds(road.intersections, p, x, y):
            return True
    return _is_out_of_lane(footprints, t, n, road)


@njit(cache=True)
def _is_out_of_lane(footprints: Footprints, t: int, n: int, road: Road) -> bool:
    """Off the road, or straddling."""
    if footprints.off_road[t, n]:
        return True
    touched = 0
    for p in range(len(road.lanes.boxes)):
        corners = 0
        for c in range(4):
            corners += holds(
                road.lanes, p, footprints.corner_x[t, n, c], footprints.corner_y[t, n, c]
            )
        if corners == 4:
            return False
        touched += corners > 0
    return touched > 1


@njit(cache=True, inline="always")
def _axle(footprints: Footprints, t: int, n: int) -> tuple[float, float]:
    behind = footprints.axle_behind
    return footprints.x[t, n] - behind * footprints.cos[t, n], footprints.y[
        t, n
    ] - behind * footprints.sin[t, n]


@njit(cache=True)
def _bearing_cosine(footprints: Footprints, t: int, n: int, other: Box) -> float:
    x, y = _axle(footprints, t, n)
    dx, dy = other[0] - x, other[1] - y
    return (dx * footprints.cos[t, n] + dy * footprints.sin[t, n]) / max(math.hypot(dx, dy), 1e-12)


@njit(cache=True, inline="always")
def _car_box(footprints: Footprints, t: int, n: int, later: float) -> Box:
    cos, sin, slid = footprints.cos[t, n], footprints.sin[t, n], footprints.speed[t, n] * later
    x, y = footprints.x[t, n] + slid * cos, footprints.y[t, n] + slid * sin
    return x, y, cos, sin, footprints.half_length, footprints.half_width


@njit(cache=True, inline="always")
def _object_box(objects: Objects, m: int, t: int) -> Box:
    x, y, heading = objects.poses[m, t, 0], objects.poses[m, t, 1], objects.poses[m, t, 2]
    halves = objects.sizes[m, 0] / 2, objects.sizes[m, 1] / 2
    return x, y, math.cos(heading), math.sin(heading), halves[0], halves[1]


@njit(cache=True)
def _bounds(footprints: Footprints, later: float) -> Floats:
    """(T, 4) around all the candidates' footprints at each time."""
    bounds, radius = (
        np.empty((len(footprints.x), 4)),
        math.hypot(footprints.half_length, footprints.half_width),
    )
    for t in range(len(footprints.x)):
        xs = footprints.x[t] + footprints.speed[t] * later * footprints.cos[t]
        ys = footprints.y[t] + footprints.speed[t] * later * footprints.sin[t]
        bounds[t] = xs.min() - radius, ys.min() - radius, xs.max() + radius, ys.max() + radius
    return bounds


@njit(cache=True, inline="always")
def _is_near(bounds: Floats, t: int, objects: Objects, m: int, when: int) -> bool:
    """False for an object that does not exist then."""
    x, y = objects.poses[m, when, 0], objects.poses[m, when, 1]
    radius = (objects.sizes[m, 0] + objects.sizes[m, 1]) / 2
    across = bounds[t, 0] - radius <= x <= bounds[t, 2] + radius
    return across and bounds[t, 1] - radius <= y <= bounds[t, 3] + radius


@njit(cache=True)
def _overlap(a: Box, b: Box) -> bool:
    """No side of either rectangle separates them."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    cos, sin = abs(a[2] * b[2] + a[3] * b[3]), abs(a[2] * b[3] - a[3] * b[2])
    return (
        abs(dy * a[2] - dx * a[3]) <= a[5] + b[4] * sin + b[5] * cos
        and abs(dx * a[2] + dy * a[3]) <= a[4] + b[4] * cos + b[5] * sin
        and abs(dx * b[2] + dy * b[3]) <= b[4] + a[4] * cos + a[5] * sin
        and abs(dy * b[2] - dx * b[3]) <= b[5] + a[4] * sin + a[5] * cos
    )

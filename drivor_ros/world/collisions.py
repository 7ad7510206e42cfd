"""At-fault collisions and time to collision."""

import math

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled, inlined
from drivor_ros.world.boxes import AHEAD, BEHIND, Box, bearing_cosine, front_edge, overlap
from drivor_ros.world.footprints import Footprints
from drivor_ros.world.polygons import holds
from drivor_ros.world.scene import STOPPED_SPEED, Objects, Road

_LOOK_AHEAD = (0, 3, 6, 9)  # steps


@compiled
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
                if not settled[n] and overlap(_car_box(footprints, t, n, 0.0), other):
                    settled[n] = True
                    if _is_at_fault(footprints, t, n, other, objects.stopped[m], road):
                        scores[n] = penalty
    return scores


@compiled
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
                    if overlap(_car_box(footprints, t, n, steps / 10), other):
                        settled[n] = True
                        scores[n] = 0.0 if _is_a_threat(footprints, t, n, other, road) else 1.0
    return scores


@compiled
def _is_at_fault(
    footprints: Footprints, t: int, n: int, other: Box, stopped: bool, road: Road
) -> bool:
    if footprints.speed[t, n] <= STOPPED_SPEED:
        return False
    if stopped:
        return True
    car = _car_box(footprints, t, n, 0.0)
    if bearing_cosine(car, footprints.axle_behind, other) < BEHIND:
        return False
    return overlap(front_edge(car), other) or _is_out_of_lane(footprints, t, n, road)


@compiled
def _is_a_threat(footprints: Footprints, t: int, n: int, other: Box, road: Road) -> bool:
    bearing = bearing_cosine(_car_box(footprints, t, n, 0.0), footprints.axle_behind, other)
    if bearing > AHEAD or bearing < BEHIND:
        return bearing > AHEAD
    x, y = _axle(footprints, t, n)
    for p in range(len(road.intersections.boxes)):
        if holds(road.intersections, p, x, y):
            return True
    return _is_out_of_lane(footprints, t, n, road)


@compiled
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


@inlined
def _axle(footprints: Footprints, t: int, n: int) -> tuple[float, float]:
    x, y, behind = footprints.x[t, n], footprints.y[t, n], footprints.axle_behind
    return x - behind * footprints.cos[t, n], y - behind * footprints.sin[t, n]


@inlined
def _car_box(footprints: Footprints, t: int, n: int, later: float) -> Box:
    cos, sin, slid = footprints.cos[t, n], footprints.sin[t, n], footprints.speed[t, n] * later
    x, y = footprints.x[t, n] + slid * cos, footprints.y[t, n] + slid * sin
    return x, y, cos, sin, footprints.half_length, footprints.half_width


@inlined
def _object_box(objects: Objects, m: int, t: int) -> Box:
    x, y, heading = objects.poses[m, t, 0], objects.poses[m, t, 1], objects.poses[m, t, 2]
    halves = objects.sizes[m, 0] / 2, objects.sizes[m, 1] / 2
    return x, y, math.cos(heading), math.sin(heading), halves[0], halves[1]


@compiled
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


@inlined
def _is_near(bounds: Floats, t: int, objects: Objects, m: int, when: int) -> bool:
    """False for an object that does not exist then."""
    x, y = objects.poses[m, when, 0], objects.poses[m, when, 1]
    radius = (objects.sizes[m, 0] + objects.sizes[m, 1]) / 2
    across = bounds[t, 0] - radius <= x <= bounds[t, 2] + radius
    return across and bounds[t, 1] - radius <= y <= bounds[t, 3] + radius

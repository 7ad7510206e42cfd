"""The ground that each candidate covers, and how it would go on beyond its 4 s."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled, inlined
from drivor_ros.planning.trajectory import TIME_COUNT
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.boxes import Box

DISTANCE, X, Y, COS, SIN = range(5)  # of a place, for the rear axle
_RUN_OUT = np.cumsum(np.geomspace(3, 50, 20))  # [m] past a candidate's end: 350 in all
_BESIDE_THE_WAY = 6.0  # [m] a candidate that ends further from the way does not follow it
_ALONG_THE_WAY = math.cos(math.radians(45))


class Body(NamedTuple):
    half_length: float
    half_width: float
    axle_behind: float  # [m] of its centre

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Body":
        half_length = (vehicle.front + vehicle.rear) / 2
        return cls(half_length, vehicle.width / 2, half_length - vehicle.rear)


def lay_lines(poses: Floats, way: Floats | None) -> Floats:
    """Places (N, 61, 5): those of `poses` (N, 41, 3), and then a run-out.

    That keeps its distance from `way` (M, 3), the road ahead, or else goes straight on.
    """
    return _lay(poses, np.empty((0, 3)) if way is None else np.ascontiguousarray(way))


@compiled
def _lay(poses: Floats, way: Floats) -> Floats:
    lines = np.zeros((len(poses), TIME_COUNT + len(_RUN_OUT), 5))
    guide = np.zeros((len(way), 5))
    _fill(guide, way)
    for n in range(len(poses)):
        _fill(lines[n], poses[n])
        _run_out(lines[n], guide)
    return lines


@compiled
def _fill(places: Floats, poses: Floats) -> None:
    for k in range(len(poses)):
        _put(places, k, poses[k, 0], poses[k, 1], math.cos(poses[k, 2]), math.sin(poses[k, 2]))


@inlined
def _put(places: Floats, k: int, x: float, y: float, cos: float, sin: float) -> None:
    places[k, X], places[k, Y], places[k, COS], places[k, SIN] = x, y, cos, sin
    if k:
        step = math.sqrt((x - places[k - 1, X]) ** 2 + (y - places[k - 1, Y]) ** 2)
        places[k, DISTANCE] = places[k - 1, DISTANCE] + step


@compiled
def _run_out(line: Floats, guide: Floats) -> None:
    end = line[TIME_COUNT - 1]
    nearest, least = -1, _BESIDE_THE_WAY**2
    for m in range(len(guide)):
        squared = (guide[m, X] - end[X]) ** 2 + (guide[m, Y] - end[Y]) ** 2
        if squared < least and guide[m, COS] * end[COS] + guide[m, SIN] * end[SIN] > _ALONG_THE_WAY:
            nearest, least = m, squared
    if nearest < 0:
        guide, nearest = line[TIME_COUNT - 1 : TIME_COUNT], 0
    dx, dy = end[X] - guide[nearest, X], end[Y] - guide[nearest, Y]
    start = guide[nearest, DISTANCE] + dx * guide[nearest, COS] + dy * guide[nearest, SIN]
    aside = dy * guide[nearest, COS] - dx * guide[nearest, SIN]
    for k in range(len(_RUN_OUT)):
        x, y, cos, sin = place_at(guide, start + _RUN_OUT[k])
        _put(line, TIME_COUNT + k, x - aside * sin, y + aside * cos, cos, sin)


@inlined
def place_at(line: Floats, distance: float) -> tuple[float, float, float, float]:
    """x, y, cos and sin. Beyond its ends, a line (K, 5) goes straight on."""
    before, after = 0, len(line) - 1
    if not line[before, DISTANCE] < distance < line[after, DISTANCE]:
        k = before if distance <= line[before, DISTANCE] else after
        beyond, cos, sin = distance - line[k, DISTANCE], line[k, COS], line[k, SIN]
        return line[k, X] + beyond * cos, line[k, Y] + beyond * sin, cos, sin
    while after - before > 1:
        middle = (before + after) // 2
        if line[middle, DISTANCE] <= distance:
            before = middle
        else:
            after = middle
    share = (distance - line[before, DISTANCE]) / (line[after, DISTANCE] - line[before, DISTANCE])
    return (
        line[before, X] + share * (line[after, X] - line[before, X]),
        line[before, Y] + share * (line[after, Y] - line[before, Y]),
        line[before, COS] + share * (line[after, COS] - line[before, COS]),
        line[before, SIN] + share * (line[after, SIN] - line[before, SIN]),
    )


@inlined
def car_at(line: Floats, distance: float, body: Body) -> Box:
    x, y, cos, sin = place_at(line, distance)
    behind = body.axle_behind
    return x + behind * cos, y + behind * sin, cos, sin, body.half_length, body.half_width


@compiled
def place_cars(
    lines: Floats, distances: Floats, which: NDArray[np.int64], body: Body
) -> tuple[Floats, Floats]:
    """At `distances` (N, K): the centres (K, which, 4), and the extents (K, 4) around all cars."""
    count = distances.shape[1]
    cars, extents = np.empty((count, len(which), 4)), np.empty((count, 4))
    for k in range(count):
        left = bottom = math.inf
        right = top = -math.inf
        for i, n in enumerate(which):
            car = car_at(lines[n], distances[n, k], body)
            cars[k, i, 0], cars[k, i, 1], cars[k, i, 2], cars[k, i, 3] = car[:4]
            along_x, along_y = _half_extents(car)
            left, right = min(left, car[0] - along_x), max(right, car[0] + along_x)
            bottom, top = min(bottom, car[1] - along_y), max(top, car[1] + along_y)
        extents[k, 0], extents[k, 1], extents[k, 2], extents[k, 3] = left, bottom, right, top
    return cars, extents


@inlined
def placed_car(cars: Floats, k: int, i: int, body: Body) -> Box:
    x, y, cos, sin = cars[k, i, 0], cars[k, i, 1], cars[k, i, 2], cars[k, i, 3]
    return x, y, cos, sin, body.half_length, body.half_width


@inlined
def is_within(extents: Floats, k: int, other: Box, room: float) -> bool:
    """False if it is surely further than `room` from all the cars."""
    along_x, along_y = _half_extents(other)
    slack = 1.5 * max(room, 0.0)  # a separation is measured along the sides, not between corners
    return bool(
        extents[k, 0] <= other[0] + along_x + slack
        and extents[k, 2] >= other[0] - along_x - slack
        and extents[k, 1] <= other[1] + along_y + slack
        and extents[k, 3] >= other[1] - along_y - slack
    )


@inlined
def _half_extents(box: Box) -> tuple[float, float]:
    _, _, cos, sin, half_length, half_width = box
    return (
        half_length * abs(cos) + half_width * abs(sin),
        half_length * abs(sin) + half_width * abs(cos),
    )

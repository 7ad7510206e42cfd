"""Follows the object ahead at `time_gap` or more, and rests a little behind it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled, inlined
from drivor_ros.planning.context import Context
from drivor_ros.planning.lines import Body, car_at, is_within, place_cars, placed_car
from drivor_ros.planning.obstacles import STANDING, Obstacles, names_of, obstacle_at
from drivor_ros.planning.ranking import Conflict, Ranking, Verdict
from drivor_ros.planning.slowing import FIRM, GENTLE, Bound, braking_distance
from drivor_ros.planning.trajectory import STEP, TIME_COUNT, TIMES
from drivor_ros.settings.schema import Settings
from drivor_ros.world.boxes import Box, front_edge, separation

_STANDOFF = 2.0  # [m] at rest
_LEAST_RESERVE = 0.6  # [s] whatever the time gap: controllers and brakes lag
_CROSSING = 1.0  # [m/s] across the line or against it; the collision rule sees to such an object
_TRUSTED = 3.0  # [s] for which a moving object is taken to keep its speed, in judging a conflict
_SLACK = 0.3  # [m]
_MOST_SAMPLES = 1000
_LEAST_STEP = 0.5  # [m] along a line, while looking for a touch


def time_gap(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    obstacles, objects = ranking.obstacles, context.objects
    if obstacles is None or objects is None:
        return
    distances, reserve = ranking.timing.distances, max(settings.time_gap, _LEAST_RESERVE)
    # A stop beyond a candidate's end may bound its speed already.
    needed = braking_distance(max(context.speed, 0.0), GENTLE, reserve) + _STANDOFF
    reaches = np.maximum(distances[:, -1] + _STANDOFF, needed)
    reaches[ranking.merits == -np.inf] = 0.0  # what the guard has vetoed may be of any length
    # The cars at two samples overlap, so that nothing lies between them unseen.
    count = min(math.ceil(reaches.max() / (1.5 * ranking.body.half_length)) + 1, _MOST_SAMPLES)
    samples = np.outer(reaches, np.linspace(0, 1, count))
    leads, gaps, speeds = _leads(ranking.lines, samples, obstacles, ranking.body)
    if (leads < 0).all():
        return
    speeds = _speeds_to_come(leads, speeds, obstacles)
    touches = gaps[:, None] + STEP * (np.cumsum(speeds, axis=1) - speeds)
    is_trusted = (speeds <= STANDING) | (TIMES <= _TRUSTED)
    yield Conflict(np.any((distances > touches) & is_trusted, axis=1))
    yield Bound(
        "time gap",
        stops=touches - _STANDOFF,
        stop_speeds=speeds,
        hardest=FIRM,
        reserve=reserve,
        objects=names_of(leads, obstacles, objects),
    )


@compiled
def _leads(
    lines: Floats, samples: Floats, obstacles: Obstacles, body: Body
) -> tuple[NDArray[np.int64], Floats, Floats]:
    """For each line: the obstacle on it that would rest soonest, or -1; the gap; and its speed.

    `samples` (N, K) [m] lie along the lines, as far as they are to be searched.
    """
    count, last = len(lines), samples.shape[1] - 1
    leads, gaps, speeds = np.full(count, -1), np.full(count, np.inf), np.zeros(count)
    cars, extents = place_cars(lines, samples, np.arange(count), body)
    for m in range(len(obstacles.rooms)):
        other, room = obstacle_at(obstacles, m, 0.0), obstacles.rooms[m]
        for k in range(last + 1):
            if not is_within(extents, k, other, room + _SLACK):
                continue
            for n in range(count):
                start, end = samples[n, max(k - 1, 0)], samples[n, min(k + 1, last)]
                rests_at = gaps[n] + speeds[n] ** 2 / (2 * GENTLE)
                is_settled = start >= rests_at or leads[n] == m
                if is_settled or separation(placed_car(cars, k, n, body), other) > room + _SLACK:
                    continue
                gap = _first_touch(lines[n], start, end, other, room, body)
                if gap == math.inf:
                    continue
                car = car_at(lines[n], gap, body)
                speed = _speed_ahead(car, other, room, obstacles.velocities[m])
                if gap + speed**2 / (2 * GENTLE) < rests_at:
                    leads[n], gaps[n], speeds[n] = m, gap, speed
    return leads, gaps, speeds


@compiled
def _speeds_to_come(leads: NDArray[np.int64], speeds: Floats, obstacles: Obstacles) -> Floats:
    """(N, 41) A lead slows down if it is predicted to, but is not trusted to speed up."""
    table = np.zeros((len(leads), TIME_COUNT))
    for n, m in enumerate(leads):
        speed = speeds[n]
        if speed == 0:  # the lead stands, or there is none
            continue
        for k in range(TIME_COUNT):
            here = obstacle_at(obstacles, m, k * STEP)
            there = obstacle_at(obstacles, m, (k + 1) * STEP)
            moved = math.sqrt((there[0] - here[0]) ** 2 + (there[1] - here[1]) ** 2)
            table[n, k] = speed = min(speed, moved / STEP)
    return table


@inlined
def _first_touch(
    line: Floats, start: float, end: float, other: Box, room: float, body: Body
) -> float:
    """[m] along the line, where the car would come within `room` of the other; or infinity."""
    distance = start
    while distance <= end:
        spare = separation(car_at(line, distance, body), other) - room
        if spare < 0:
            return max(distance + spare, 0.0)
        distance += max(spare, _LEAST_STEP)
    return math.inf


@compiled
def _speed_ahead(car: Box, other: Box, room: float, velocity: Floats) -> float:
    """[m/s] of an obstacle that the car touches. Infinite for one that is not to be followed."""
    along = velocity[0] * car[2] + velocity[1] * car[3]
    across = abs(velocity[1] * car[2] - velocity[0] * car[3])
    is_alongside = along > _CROSSING and separation(front_edge(car), other) > room + _SLACK
    if is_alongside or along < -_CROSSING or across > max(_CROSSING, along / 2):
        return math.inf
    return max(along, 0.0)

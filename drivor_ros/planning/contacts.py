"""The first contact on each candidate that would be the car's fault."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.core.compiled import compiled, inlined
from drivor_ros.planning.lines import Body, car_at, is_within, place_cars, placed_car
from drivor_ros.planning.obstacles import STANDING, Obstacles, obstacle_at
from drivor_ros.planning.slowing import Timing
from drivor_ros.planning.trajectory import STEP, TIME_COUNT
from drivor_ros.world.boxes import BEHIND, Box, bearing_cosine, separation

_TRUSTED_STEPS = 31  # a moving object's prediction is believed for 3 s
_STEERING = 2.5  # [m/s] sideways
_LEAST_STEP = 0.5  # [m]


class Contacts(NamedTuple):
    obstacles: NDArray[np.int64]  # (N,) or -1
    steps: NDArray[np.int64]  # (N,) or TIME_COUNT

    @property
    def exist(self) -> Flags:
        return self.obstacles >= 0

    def at(self, values: Floats) -> Floats:
        """Of values (N, 41), each candidate's at its contact."""
        return values[np.arange(len(values)), np.minimum(self.steps, TIME_COUNT - 1)]


@compiled
def first_contacts(
    lines: Floats, timing: Timing, which: Flags, obstacles: Obstacles, body: Body, rooms: Floats
) -> Contacts:
    """Of `which` candidates. Coming within an obstacle's `rooms` (M,) [m] counts."""
    candidates = np.flatnonzero(which)
    cars, extents = place_cars(lines, timing.distances, candidates, body)
    found, steps = np.full(len(lines), -1), np.full(len(lines), TIME_COUNT)
    is_excused = np.empty(len(candidates), np.bool_)
    for m in range(len(obstacles.rooms)):
        room = rooms[m]
        is_moving = math.hypot(obstacles.velocities[m, 0], obstacles.velocities[m, 1]) > STANDING
        is_excused[:] = False
        for k in range(1, _TRUSTED_STEPS if is_moving else TIME_COUNT):
            other = obstacle_at(obstacles, m, k * STEP)
            if not is_within(extents, k, other, room):
                continue
            for i in range(len(candidates)):
                n = candidates[i]
                if is_excused[i] or k >= steps[n]:
                    continue
                car = placed_car(cars, k, i, body)
                is_oncoming = is_moving and car[2] * other[2] + car[3] * other[3] < 0
                leeway = _leeway(k * STEP, obstacles.sure_for[m]) if is_oncoming else 0.0
                if separation(car, other) >= room - leeway:
                    continue
                # As for the scorer, one that runs into the car from behind is at fault itself.
                if is_moving and bearing_cosine(car, body.axle_behind, other) < BEHIND:
                    is_excused[i] = True
                elif timing.speeds[n, k] > STANDING:
                    found[n], steps[n] = m, k
    return Contacts(found, steps)


@inlined
def _leeway(time: float, sure_for: float) -> float:
    """[m] of overlap that an oncoming vehicle is left to steer clear of.

    A guess from its motion takes it across the centre line before every bend.
    """
    return _STEERING * max(time - sure_for, 0.0)


@compiled
def last_clear_places(
    lines: Floats, timing: Timing, contacts: Contacts, obstacles: Obstacles, body: Body
) -> Floats:
    """(N,) [m] before each contact, the last place that its obstacle never passes over.

    Minus infinity if the car is in its way from the start.
    """
    places = np.full(len(lines), -math.inf)
    for n, m in enumerate(contacts.obstacles):
        if m < 0:
            continue
        distance = timing.distances[n, contacts.steps[n]]
        while distance >= 0:
            spare = _least_separation(car_at(lines[n], distance, body), obstacles, m)
            if spare >= obstacles.rooms[m]:
                places[n] = distance
                break
            distance -= max(obstacles.rooms[m] - spare, _LEAST_STEP)
    return places


@inlined
def _least_separation(car: Box, obstacles: Obstacles, m: int) -> float:
    least = math.inf
    for k in range(0, TIME_COUNT, 2):
        least = min(least, separation(car, obstacle_at(obstacles, m, k * STEP)))
    return least

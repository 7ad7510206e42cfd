"""The predicted objects in the form that the compiled rules read, each with the room it gets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.core.compiled import compiled, inlined
from drivor_ros.planning.lines import Body
from drivor_ros.world.boxes import Box, separation
from drivor_ros.world.prediction import INTERVAL, Kind, Prediction

_ROOM = {Kind.VEHICLE: 0.25, Kind.PERSON: 0.7, Kind.STATIC: 0.1}  # [m]
_ROOMS = np.array([_ROOM[kind] for kind in Kind])
_NO_NEARER = 0.05  # [m] the car may close in on an object that is already within its room
_SURE_FOR, _SURE_IN_A_TURN = 1.8, 1.0  # [s]
NARROW = 0.1  # [m] of room are all that is asked for in an emergency
STANDING = 0.05  # [m/s]


class Obstacles(NamedTuple):
    places: Floats  # (M, 12, 4) x, y, cos and sin of the centres, at each INTERVAL
    halves: Floats  # (M, 2) of the length and the width
    velocities: Floats  # (M, 2) at the capture
    rooms: Floats  # (M,) [m] the separation to keep; negative for one that overlaps already
    are_new: Flags  # (M,)
    sure_for: Floats  # (M,) [s] then a vehicle may well have steered away from its guessed way
    rows: NDArray[np.int64]  # (M,) in the prediction
    age: float  # [s] of the first places, at the capture


def obstacles_of(objects: Prediction, body: Body) -> Obstacles:
    """Without the car's own box, and without those that follow it: they are to keep clear."""
    now, halves = objects.at(0.0), objects.sizes / 2
    is_in_line = np.abs(now[:, 1]) < body.half_width
    from_the_centre = now[:, 0] - body.axle_behind
    is_as_large = (halves >= (body.half_length / 2, body.half_width / 2)).all(axis=1)
    is_own = is_in_line & is_as_large & (np.abs(from_the_centre) < body.half_length)
    is_behind = is_in_line & (from_the_centre < -body.half_length)
    rows = np.flatnonzero(~is_own & ~is_behind)
    poses = objects.poses[rows]
    places = np.dstack([poses[..., :2], np.cos(poses[..., 2]), np.sin(poses[..., 2])])
    rooms = _ROOMS[objects.kinds[rows]]
    velocities, are_new = objects.velocities[rows], objects.are_new[rows]
    may_steer = (objects.are_guessed & (objects.kinds == Kind.VEHICLE))[rows]
    is_turning = poses[:, -1, 2] != poses[:, 0, 2]
    sure_for = np.where(may_steer, np.where(is_turning, _SURE_IN_A_TURN, _SURE_FOR), np.inf)
    obstacles = Obstacles(
        places, halves[rows], velocities, rooms, are_new, sure_for, rows, objects.age
    )
    _leave_a_way_out(obstacles, body)
    return obstacles


@compiled
def _leave_a_way_out(obstacles: Obstacles, body: Body) -> None:
    """An object that is already too near must not forbid moving past it or away."""
    car = body.axle_behind, 0.0, 1.0, 0.0, body.half_length, body.half_width
    for m in range(len(obstacles.rooms)):
        present = separation(car, obstacle_at(obstacles, m, 0.0))
        obstacles.rooms[m] = min(obstacles.rooms[m], present - _NO_NEARER)


@inlined
def obstacle_at(obstacles: Obstacles, m: int, time: float) -> Box:
    places, place = obstacles.places, (time + obstacles.age) / INTERVAL
    k = min(max(int(place), 0), places.shape[1] - 2)
    share = place - k
    turned = min(max(share, 0.0), 1.0)  # beyond its prediction, it goes straight on
    return (
        places[m, k, 0] + share * (places[m, k + 1, 0] - places[m, k, 0]),
        places[m, k, 1] + share * (places[m, k + 1, 1] - places[m, k, 1]),
        places[m, k, 2] + turned * (places[m, k + 1, 2] - places[m, k, 2]),
        places[m, k, 3] + turned * (places[m, k + 1, 3] - places[m, k, 3]),
        obstacles.halves[m, 0],
        obstacles.halves[m, 1],
    )


def names_of(found: NDArray[np.int64], obstacles: Obstacles, objects: Prediction) -> list[str]:
    """`found` are indices of obstacles, or -1 for none."""
    rows = obstacles.rows.tolist()
    return [objects.names[rows[index]] if index >= 0 else "" for index in found.tolist()]

"""The ground that the car covers along each of several paths."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.motion import HEADING, SPEED, X, Y
from drivor_ros.world.polygons import in_any
from drivor_ros.world.scene import Road


class Footprints(NamedTuple):
    """Where each of N candidates has the car at each of T times. Arrays are (T, N)."""

    x: Floats  # of the footprint's centre
    y: Floats
    cos: Floats
    sin: Floats
    speed: Floats  # its magnitude
    corner_x: Floats  # (T, N, 4)
    corner_y: Floats
    off_road: NDArray[np.bool_]
    half_length: float
    half_width: float
    axle_behind: float  # [m] of the centre


def place_footprints(states: Floats, vehicle: Vehicle, road: Road | None) -> Footprints:
    """From states (N, T, 6)."""
    axle_x, axle_y, heading, speed = (
        np.ascontiguousarray(states[..., column].T) for column in (X, Y, HEADING, SPEED)
    )
    cos, sin = np.cos(heading), np.sin(heading)
    half_length, half_width = (vehicle.front + vehicle.rear) / 2, vehicle.width / 2
    behind = half_length - vehicle.rear
    x, y = axle_x + behind * cos, axle_y + behind * sin
    along, across = half_length * np.array([1, 1, -1, -1]), half_width * np.array([1, -1, -1, 1])
    corner_x = x[..., None] + along * cos[..., None] - across * sin[..., None]
    corner_y = y[..., None] + along * sin[..., None] + across * cos[..., None]
    off_road = np.zeros(x.shape, np.bool_)
    if road:
        on_road = in_any(road.drivable, corner_x.reshape(len(x), -1), corner_y.reshape(len(x), -1))
        off_road = np.asarray(~on_road.reshape(corner_x.shape).all(axis=-1))
    return Footprints(
        x, y, cos, sin, np.abs(speed), corner_x, corner_y, off_road, half_length, half_width, behind
    )

"""What a candidate is scored against. All of it is in one fixed frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.world.polygons import Polygons

OBJECT_STEPS = 51  # time to collision looks 0.9 s past the last state
STOPPED_SPEED = 0.05  # [m/s]


class Objects(NamedTuple):
    poses: Floats  # (M, steps, 3) of the centres at 0.1 s; NaN where one does not exist
    sizes: Floats  # (M, 2) length, width
    static: NDArray[np.bool_]  # (M,) such as cones: not road users
    stopped: NDArray[np.bool_]  # (M,) static, or at rest where it first appears


class Road(NamedTuple):
    drivable: Polygons  # intersections included
    lanes: Polygons
    intersections: Polygons
    route_lanes: Polygons

    def around(self, centre: Floats, reach: float) -> "Road":
        """Only the polygons that come within `reach` [m] of `centre` (2,)."""
        return Road(*(each.select(each.near(centre, reach)) for each in self))


@dataclass(frozen=True)
class Scene:
    pose: Floats  # (3,) the rear axle's x, y and heading
    speed: float  # [m/s]
    acceleration: float  # [m/s²]
    centre_line: Floats | None = None  # (N, 2) along which progress counts
    objects: Objects | None = None
    road: Road | None = None

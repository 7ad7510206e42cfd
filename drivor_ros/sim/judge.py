"""Watches each step for what ends an episode as a failure."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.errand import Errand
from drivor_ros.sim.lanes import aspect_of, end_pose, signal_of
from drivor_ros.sim.town import Town
from drivor_ros.sim.traffic import Others
from drivor_ros.world.boxes import overlap
from drivor_ros.world.collisions import collision_scores
from drivor_ros.world.footprints import Footprints, place_footprints
from drivor_ros.world.motion import DT, SPEED
from drivor_ros.world.scene import STOPPED_SPEED, Objects
from drivor_ros.world.signals import Aspect

FAILURES = ("collision", "red light", "off road", "off route", "too slow")
_WIDEST_STREET = 12.0  # [m]


class Failure(NamedTuple):
    kind: str  # one of FAILURES
    step: int
    speed: float  # [m/s] the car's
    other: str = ""

    def __str__(self) -> str:
        other = f" with {self.other}" if self.other else ""
        return f"{self.kind}{other} at {self.step * DT:.1f} s and {self.speed:.1f} m/s"


class Judge:
    def __init__(self, town: Town, errand: Errand) -> None:
        self.failure: Failure | None = None  # the first
        self.touched: set[str] = set()  # whoever was at fault
        self.road = town.road_map.road(errand.at(errand.start)[:2], errand.line, reach=500)
        self._errand = errand
        self._lines_ahead = [
            (end_pose(turn.getFromLane()), signal_of(turn))
            for turn in errand.turns
            if turn.getTLSID()
        ]

    def watch(
        self, step: int, state: Floats, along: float, others: Others, signals: Mapping[str, str]
    ) -> None:
        if self.failure:
            return
        car, speed = place_footprints(state[None, None], VEHICLE, self.road), float(state[SPEED])
        if other := self._hit(car, others.near(state, 10)):
            self.failure = Failure("collision", step, speed, other)
        elif self._runs_a_red_light(car, signals):
            self.failure = Failure("red light", step, speed)
        elif car.off_road.any():
            self.failure = Failure("off road", step, speed)
        elif self._errand.is_far_from(state, along):
            self.failure = Failure("off route", step, speed)

    def _hit(self, car: Footprints, others: Others) -> str:
        """As in the scorer, the first touch decides whose fault it is."""
        own = car.x.item(), car.y.item(), car.cos.item(), car.sin.item()
        for row, name in enumerate(others.names):
            (x, y, heading), (length, width, _) = others.poses[row], others.sizes[row]
            box = x, y, math.cos(heading), math.sin(heading), length / 2, width / 2
            if name in self.touched or not overlap((*own, car.half_length, car.half_width), box):
                continue
            self.touched.add(name)
            if collision_scores(car, as_objects(others, [row]), self.road)[0] < 1:
                return name
        return ""

    def _runs_a_red_light(self, car: Footprints, signals: Mapping[str, str]) -> bool:
        """The middle of its bumper crosses the next signal's line, in whichever lane."""
        if not self._lines_ahead:
            return False
        bumper = np.array([car.corner_x[0, 0, :2].mean(), car.corner_y[0, 0, :2].mean(), 0])
        line, signal = self._lines_ahead[0]
        past, aside, _ = to_local(line, bumper)
        if not (0 < past < 5 and abs(aside) < _WIDEST_STREET):
            return False
        del self._lines_ahead[0]
        return aspect_of(signals[signal]) == Aspect.RED


def as_objects(others: Others, rows: list[int] | slice = slice(None)) -> Objects:
    stopped = others.speeds[rows] <= STOPPED_SPEED
    poses, sizes = others.poses[rows][:, None].copy(), others.sizes[rows, :2].copy()
    return Objects(poses, sizes, static=np.zeros_like(stopped), stopped=stopped)

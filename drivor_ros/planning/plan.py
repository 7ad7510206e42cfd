"""The outcome of a choice, as plain data."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.planning.spline import densify
from drivor_ros.planning.trajectory import STEP, Trajectory
from drivor_ros.world.polylines import interpolate


class Remark(NamedTuple):
    """What the rules did to one candidate, besides a veto."""

    slowed_by: str = ""
    object: str = ""  # the id of the one at fault
    unheeded: str = ""  # what they would have done, were `rules.enforce` true


@dataclass(frozen=True)
class Slowing:
    """Another timing of a candidate's line, at its trajectory's times."""

    reason: str
    distances: Floats  # (41,) [m]
    speeds: Floats  # (41,) [m/s]
    stop: float  # [m] along the line, where the rear axle is to rest for that reason; or infinity


@dataclass(frozen=True)
class Plan:
    """Its candidates and scores are finite: one that was not is zeroed, and has a fault."""

    speed: float  # [m/s] the car's
    candidates: Floats  # (N, 8, 3) as they were proposed
    last_is_searched: bool  # the last candidate is what the search found
    faults: list[str]  # for each candidate, why it was vetoed, or ''
    remarks: list[Remark]  # for each candidate
    sub_scores: Floats  # (N, 6) predicted, 0 to 1
    totals: Floats  # (N,)
    style: str
    weights: tuple[float, ...]
    selected: int
    selected_by: str  # total, search, steadiness, lane keeping, rules or least harm
    collision_likely: bool
    slowing: Slowing | None  # of the selected candidate

    @property
    def drivable(self) -> Flags:
        return np.array([not fault for fault in self.faults])

    @property
    def is_emergency(self) -> bool:
        """Every candidate was vetoed, so it brakes as hard as it may along the least bad."""
        return bool(self.faults[self.selected])

    @property
    def is_alarming(self) -> bool:
        return self.collision_likely or self.is_emergency

    @cached_property
    def proposed(self) -> Trajectory:
        """The selected candidate, before any rule slowed it."""
        return densify(self.candidates[self.selected], self.speed)

    @cached_property
    def trajectory(self) -> Trajectory:
        """The selected candidate, as it is to be driven."""
        free = self.proposed
        if self.slowing is None:
            return free
        poses = interpolate(free.poses, free.distances, self.slowing.distances)
        speeds = self.slowing.speeds
        return Trajectory(
            free.times, poses, speeds, np.gradient(speeds, STEP), np.gradient(poses[:, 2], STEP)
        )

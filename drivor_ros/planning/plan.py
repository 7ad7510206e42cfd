"""The outcome of a choice, as plain data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.planning.slowing import Slowing, retimed
from drivor_ros.planning.trajectory import Trajectory, densify


@dataclass(frozen=True)
class Plan:
    """Its candidates and scores are finite: one that was not is zeroed, and has a fault."""

    speed: float  # [m/s] the car's
    candidates: Floats  # (N, 8, 3)
    last_is_searched: bool  # the last candidate is what the search found
    faults: list[str]  # for each candidate, why it was vetoed, or ''
    sub_scores: Floats  # (N, 6) predicted, 0 to 1
    totals: Floats  # (N,)
    style: str
    weights: tuple[float, ...]
    selected: int
    selected_by: str  # total, search or steadiness
    collision_likely: bool
    slowing: Slowing | None  # of the selected candidate, by the rules

    @property
    def drivable(self) -> Flags:
        return np.array([not fault for fault in self.faults])

    @cached_property
    def trajectory(self) -> Trajectory:
        """The selected candidate, as it is to be driven."""
        free = densify(self.candidates[self.selected], self.speed)
        return retimed(free, self.slowing) if self.slowing else free

"""Drivable areas and lanes, and the part of them that belongs to one moment of a drive."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Command
from drivor_ros.world.polygons import Polygons, in_any, pack
from drivor_ros.world.polylines import resample
from drivor_ros.world.scene import Road

Rings = list[Floats]  # each (N, 2); the outline, then any holes
_ALONGSIDE = 12.0  # [m] three lanes
_SAME_WAY = np.cos(np.radians(35))


class ControlKind(StrEnum):
    SIGNAL = "signal"
    STOP_SIGN = "stop_sign"
    GIVE_WAY = "give_way"


@dataclass(frozen=True)
class Control:
    """A line on the road at which a lane's traffic may have to wait."""

    id: str
    kind: ControlKind
    line: Floats  # (N, 2)
    signal: str = ""  # the id under which its state is published
    priority: tuple[str, ...] = ()  # the lanes to give way to; empty means all that cross or merge


@dataclass(frozen=True)
class Lane:
    rings: Rings
    intersection: bool = False
    centre_line: Floats | None = None  # (N, 2) in the direction of travel
    id: str = ""
    two_way: bool = False
    speed_limit: float = math.inf  # [m/s]
    turn: Command | None = None  # which arrow of a signal is meant for it; else its shape tells
    next: tuple[str, ...] | None = None  # None: the lanes that begin where it ends
    changes_to: tuple[str, ...] = ()  # the lanes beside it that its traffic may change to
    controls: tuple[Control, ...] = ()


def lane_between(left: Floats, right: Floats, *, intersection: bool = False) -> Lane:
    """Both boundaries (N, 2) run in the direction of travel."""
    count = max(len(left), len(right))
    middle = (resample(left, count) + resample(right, count)) / 2
    return Lane([np.vstack([left, right[::-1]])], intersection, middle)


@dataclass(frozen=True)
class RoadMap:
    areas: list[Rings]
    lanes: list[Lane]
    crossings: list[Rings] = field(default_factory=list)  # for pedestrians
    warnings: list[str] = field(default_factory=list)  # what was left out of its file

    def road(self, centre: Floats, way: Floats, reach: float = 200.0) -> Road:
        """Around `centre`. The route's lanes are those that `way` (N, 3) uses or runs beside."""
        near = np.flatnonzero(self._lanes.near(centre, reach))
        crossing = [index for index in near if self.lanes[index].intersection]
        on_route = self._on_route(near, way)
        drivable = self.drivable.select(self.drivable.near(centre, reach))
        return Road(drivable, *(self._lanes.select(which) for which in (near, crossing, on_route)))

    @cached_property
    def _lanes(self) -> Polygons:
        return pack([lane.rings for lane in self.lanes])

    @cached_property
    def drivable(self) -> Polygons:
        """Without areas, the lanes are what is drivable."""
        lanes = [lane.rings for lane in self.lanes if lane.intersection or not self.areas]
        return pack([*self.areas, *lanes])

    @cached_property
    def _centre_lines(self) -> Floats:
        """(lanes, 9, 2); NaN for a lane without a direction."""
        lines = np.full((len(self.lanes), 9, 2), np.nan)
        for line, lane in zip(lines, self.lanes, strict=True):
            if lane.centre_line is not None and not lane.two_way:
                line[:] = resample(lane.centre_line, len(line))
        return lines

    def _on_route(self, near: NDArray[np.intp], way: Floats) -> list[int]:
        directed = np.isfinite(self._centre_lines[near, 0, 0])
        lines = self._centre_lines[near[directed]]
        steps = np.diff(lines, axis=1)
        middles = lines[:, :-1] + steps / 2
        distances, nearest = KDTree(way[:, :2]).query(middles, distance_upper_bound=_ALONGSIDE)
        beside, nearest = distances < _ALONGSIDE, nearest % len(way)
        agree = np.cos(np.arctan2(steps[..., 1], steps[..., 0]) - way[nearest, 2]) > _SAME_WAY
        along = beside.any(axis=1) & ((beside & agree).sum(axis=1) >= 0.75 * beside.sum(axis=1))
        xs, ys = way[None, :, 0].copy(), way[None, :, 1].copy()
        used = [k for k in near[~directed] if in_any(self._lanes.select([k]), xs, ys).any()]
        return [*near[directed][along], *used]

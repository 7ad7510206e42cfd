"""Drivable areas and lanes, and the part of them that belongs to one moment of a drive."""

import json
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from drivor_ros.core.arrays import Floats
from drivor_ros.world.polygons import Polygons, in_any, pack
from drivor_ros.world.scene import Road

Rings = list[Floats]  # each (N, 2); the outline, then any holes
_ALONGSIDE = 12.0  # [m] three lanes
_SAME_WAY = np.cos(np.radians(35))


@dataclass(frozen=True)
class Lane:
    rings: Rings
    intersection: bool = False
    centre_line: Floats | None = None  # (N, 2) in the direction of travel


def lane_between(left: Floats, right: Floats, *, intersection: bool = False) -> Lane:
    """Both boundaries (N, 2) run in the direction of travel."""
    count = max(len(left), len(right))
    middle = (resample(left, count) + resample(right, count)) / 2
    return Lane([np.vstack([left, right[::-1]])], intersection, middle)


def resample(line: Floats, count: int) -> Floats:
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1)))
    places = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(places, along, axis) for axis in line.T])


@dataclass(frozen=True)
class RoadMap:
    areas: list[Rings]
    lanes: list[Lane]
    warnings: list[str] = field(default_factory=list)  # what was left out of its file

    def road(self, centre: Floats, way: Floats, reach: float = 200.0) -> Road:
        """Around `centre`. The route's lanes are those that `way` (N, 3) uses or runs beside."""
        near = np.flatnonzero(self._lanes.near(centre, reach))
        crossing = [index for index in near if self.lanes[index].intersection]
        on_route = self._on_route(near, way)
        drivable = self._drivable.select(self._drivable.near(centre, reach))
        return Road(drivable, *(self._lanes.select(which) for which in (near, crossing, on_route)))

    def to_geojson(self) -> str:
        def feature(rings: Rings, **properties: object) -> dict[str, object]:
            closed = [np.vstack([ring, ring[:1]]).round(3).tolist() for ring in rings]
            geometry = {"type": "Polygon", "coordinates": closed}
            return {"type": "Feature", "properties": properties, "geometry": geometry}

        features = [feature(rings, kind="drivable_area") for rings in self.areas]
        for lane in self.lanes:
            line = None if lane.centre_line is None else lane.centre_line.round(3).tolist()
            facts = {"intersection": lane.intersection, "centerline": line}
            features.append(feature(lane.rings, kind="lane", **facts))
        return json.dumps({"type": "FeatureCollection", "features": features})

    @cached_property
    def _lanes(self) -> Polygons:
        return pack([lane.rings for lane in self.lanes])

    @cached_property
    def _drivable(self) -> Polygons:
        """Without areas, the lanes are what is drivable."""
        lanes = [lane.rings for lane in self.lanes if lane.intersection or not self.areas]
        return pack([*self.areas, *lanes])

    @cached_property
    def _centre_lines(self) -> Floats:
        """(lanes, 9, 2); NaN for a lane without a direction."""
        lines = np.full((len(self.lanes), 9, 2), np.nan)
        for line, lane in zip(lines, self.lanes, strict=True):
            if lane.centre_line is not None:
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

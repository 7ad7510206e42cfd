"""The ground along an errand, as a picture from above: grass, pavements, roads and their paint."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
import shapely

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.sim.lanes import centre_of, end_pose, neighbours_of, turns_of
from drivor_ros.sim.town import Town, rings_of
from drivor_ros.world.polylines import distances_of, resample, with_headings

_PIXELS_PER_METRE = 8
_BITS = 4  # of sub-pixel precision
_PAVEMENT = 3.0  # [m] along every road
_WHITE, _YELLOW, _STONE = (235, 235, 235), (235, 200, 50), (178, 172, 162)


class Ground:
    def __init__(
        self, town: Town, lanes: list[Any], bounds: Floats, random: np.random.Generator
    ) -> None:
        """`bounds` (2, 2) are its least and greatest corner. Only these `lanes` are painted."""
        self.grass = (np.array([98, 138, 78]) + random.integers(-10, 10, 3)).tolist()
        self.to_pixels = np.diag([_PIXELS_PER_METRE, _PIXELS_PER_METRE, 1.0])  # from the map
        self.to_pixels[:2, 2] = -_PIXELS_PER_METRE * bounds[0]
        width, height = ((bounds[1] - bounds[0]) * _PIXELS_PER_METRE).astype(int)
        self.picture = np.tile(np.full((width, 3), self.grass, np.uint8), (height, 1, 1))
        grey = int(random.integers(70, 95))
        road = shapely.intersection(town.paved, shapely.box(*bounds.ravel()))
        for shape, colour in (road.buffer(_PAVEMENT, 3), _STONE), (road, (grey, grey, grey + 5)):
            for rings in rings_of(shape):
                self._fill(rings, colour)
        for lane in lanes:
            self._paint_edges(lane)
            if any(turn.getTLSID() for turn in turns_of(lane)):
                self._paint_stop_line(lane)
            elif town.gives_way(lane):
                self._paint_teeth(lane)
        for crossing in town.crossings:
            self._paint_zebra(crossing)

    def _paint_edges(self, lane: Any) -> None:
        centre = centre_of(lane)
        if (length := distances_of(centre)[-1]) < 1:
            return
        poses = with_headings(resample(centre, round(length) + 1))
        beside = {each.getIndex() - lane.getIndex() for each in neighbours_of(lane)}
        left, right = (
            to_parent(poses, np.array([0, side * lane.getWidth() / 2, 0])) for side in (1, -1)
        )
        if 1 in beside:
            self._stroke([left[k : k + 4] for k in range(0, len(left) - 3, 6)], _WHITE)
        else:
            self._stroke([left], _YELLOW)
        if -1 not in beside:
            self._stroke([right], _WHITE)

    def _paint_stop_line(self, lane: Any) -> None:
        side = lane.getWidth() / 2
        self._paint(end_pose(lane), [(0, side), (-0.7, side), (-0.7, -side), (0, -side)])

    def _paint_teeth(self, lane: Any) -> None:
        for aside in np.linspace(-1, 1, 3) * lane.getWidth() / 3:
            self._paint(end_pose(lane), [(0, aside + 0.5), (-1.5, aside), (0, aside - 0.5)])

    def _paint_zebra(self, crossing: Any) -> None:
        centre, side = centre_of(crossing), crossing.getWidth() / 2 - 0.2
        count = max(round(distances_of(centre)[-1] / 1.2), 1)
        for pose in with_headings(resample(centre, 2 * count + 1))[1::2]:
            self._paint(pose, [(-0.3, side), (-0.3, -side), (0.3, -side), (0.3, side)])

    def _paint(self, pose: Floats, outline: list[tuple[float, float]]) -> None:
        self._fill([to_parent(pose, np.pad(np.array(outline), ((0, 0), (0, 1))))], _WHITE)

    def _fill(self, rings: Iterable[Floats], colour: tuple[int, int, int]) -> None:
        cv2.fillPoly(self.picture, self._pixels(rings), colour, cv2.LINE_AA, _BITS)

    def _stroke(self, lines: Iterable[Floats], colour: tuple[int, int, int]) -> None:
        cv2.polylines(self.picture, self._pixels(lines), False, colour, 1, cv2.LINE_AA, _BITS)

    def _pixels(self, lines: Iterable[Floats]) -> list[Floats]:
        placed = (line[:, :2] * _PIXELS_PER_METRE + self.to_pixels[:2, 2] for line in lines)
        return [(line * 2**_BITS).astype(np.int32) for line in placed]

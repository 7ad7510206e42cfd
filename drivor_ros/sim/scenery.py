"""What stands along an errand: houses, trees, signs, and signals on their masts."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import shapely

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.sim.figures import SIGNAL_HEIGHT, signal_head
from drivor_ros.sim.lanes import aspect_of, centre_of, end_pose, neighbours_of, signal_of, turns_of
from drivor_ros.sim.raster import FAR, Faces
from drivor_ros.sim.shapes import Colour, box, joined, panel, placed
from drivor_ros.sim.town import Town
from drivor_ros.world.polylines import distances_of, resample, with_headings

_WALLS = [(214, 206, 184), (170, 172, 186), (226, 222, 212), (186, 176, 150), (150, 160, 176)]
_LEAVES = [(62, 104, 54), (80, 116, 56)]
_STEEL, _WINDOWS, _ROOF = (110, 112, 118), (84, 100, 128), (104, 96, 96)
_PLOT, _SET_BACK, _HOUSE_DEPTH = 15.0, 15.5, 9.0  # [m] the set-back is from the lane to its middle
_PAST_THE_LINE = 9.0  # [m] a signal hangs, so that the first car in the queue still sees it


class Scenery:
    def __init__(self, town: Town, lanes: list[Any], random: np.random.Generator) -> None:
        """Along these `lanes` of the town."""
        self._taken = town.paved.simplify(0.3)
        shapely.prepare(self._taken)
        self._heads: list[tuple[Floats, str]] = []
        things: list[Faces] = []
        for lane in lanes:
            is_at_the_kerb = all(n.getIndex() > lane.getIndex() for n in neighbours_of(lane))
            if is_at_the_kerb:
                things += self._beside(lane, random)
            turns = sorted(turns_of(lane), key=lambda turn: turn.getDirection() != "s")
            if turns and turns[0].getTLSID():
                head = to_parent(end_pose(lane), np.array([_PAST_THE_LINE, 0, 0]))
                self._heads.append((head, signal_of(turns[0])))
                things += _mast(lane, head) if is_at_the_kerb else []
            elif is_at_the_kerb and town.gives_way(lane):
                things.append(placed(_give_way_sign(), _at_the_kerb(lane, -1.0)))
        self._standing = joined(things)

    def around(self, place: Floats, signals: Mapping[str, str]) -> Faces:
        is_near = (np.abs(self._standing.corners[:, 0, :2] - place[:2]) < FAR).all(axis=1)
        heads = (
            placed(signal_head(aspect_of(signals[name])), pose)
            for pose, name in self._heads
            if math.dist(pose[:2], place[:2]) < FAR
        )
        return joined([Faces(*(column[is_near] for column in self._standing)), *heads])

    def _beside(self, lane: Any, random: np.random.Generator) -> Iterator[Faces]:
        centre = centre_of(lane)
        if (count := int(distances_of(centre)[-1] / _PLOT)) < 1:
            return
        for pose in with_headings(resample(centre, 2 * count + 1))[1::2]:
            if random.random() < 0.6:
                storeys, wall = int(random.integers(1, 4)), _WALLS[random.integers(len(_WALLS))]
                thing, away, room = _house(storeys, wall), _SET_BACK, 10.5
            else:
                height, leaves = int(random.integers(4, 8)), _LEAVES[random.integers(2)]
                thing, away, room = _tree(height, leaves), random.uniform(7.5, 12), 4.0
            place = to_parent(pose, np.array([0, -away, 0]))
            if not shapely.dwithin(self._taken, shapely.Point(place[:2]), room):
                yield placed(thing, place)


def _at_the_kerb(lane: Any, past_its_end: float) -> Floats:
    return to_parent(end_pose(lane), np.array([past_its_end, -lane.getWidth() / 2 - 1.0, 0]))


def _mast(lane: Any, head: Floats) -> list[Faces]:
    foot, top = _at_the_kerb(lane, 0.0), SIGNAL_HEIGHT + 0.7
    dx, dy = head[:2] - foot[:2]
    arm = box((0, math.hypot(dx, dy)), 0.12, (top - 0.14, top), _STEEL)
    return [placed(_pole(top), foot), placed(arm, (foot[0], foot[1], math.atan2(dy, dx)))]


@cache
def _pole(height: float) -> Faces:
    return box((0, 0.14), 0.14, (0, height), _STEEL)


@cache
def _give_way_sign() -> Faces:
    def triangle(x: float, size: float, colour: Colour) -> Faces:
        tip, top = (0, 2.3 - size), 2.3 + size / 2
        return panel(x, [tip, tip, (-0.87 * size, top), (0.87 * size, top)], colour)

    rim, middle = triangle(-0.02, 0.75, (205, 45, 45)), triangle(-0.04, 0.5, (250, 250, 250))
    return joined([_pole(2.3), rim, middle])


@cache
def _house(storeys: int, wall: Colour) -> Faces:
    along, height = (-5.5, 5.5), 3.0 * storeys + 0.6
    parts = [
        box(along, _HOUSE_DEPTH, (0, height), wall),
        box((-5.8, 5.8), _HOUSE_DEPTH + 0.6, (height, height + 2.4), _ROOF, (1.2, 4.7)),
    ]
    for sill in 1.2 + 3.0 * np.arange(storeys):
        for turn, away, places in (-np.pi / 2, 4.55, (-3.5, 0, 3.5)), (0, 5.55, (-2, 2)):
            for y in places:
                low, high = [(y + 0.8, sill), (y - 0.8, sill)], sill + 1.4
                window = panel(-away, [*low, (y - 0.8, high), (y + 0.8, high)], _WINDOWS)
                parts += [placed(window, (0, 0, turn)), placed(window, (0, 0, turn + np.pi))]
    return joined(parts)


@cache
def _tree(height: float, leaves: Colour) -> Faces:
    trunk = box((-0.18, 0.18), 0.36, (0, 2.2), (96, 84, 62))
    lower = box((-0.9, 0.9), 1.8, (2.0, 3.0), leaves, (-0.8, -0.8))
    return joined([trunk, lower, box((-1.7, 1.7), 3.4, (3.0, height), leaves, (1.2, 1.2))])

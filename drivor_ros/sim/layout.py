"""A random town road: straights, bends and four-way junctions, with one or two lanes each way."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.world.road_map import Lane, RoadMap, lane_between

SPACING = 0.5  # [m] between a line's poses
LANE_WIDTH = 3.8  # [m]
SHOULDER = 0.5  # [m]
_ARM = 45.0  # [m] of the roads that the route does not take
_LANE_PIECE = 60  # poses
_MAX_HEADING = math.radians(110)  # so that the road never meets itself


def arc(start: Floats, length: float, turn: float) -> Floats:
    """Poses (N, 3) from `start` on."""
    shares = np.linspace(0, 1, round(length / SPACING) + 1)
    headings = turn * shares
    chords = length * shares * np.sinc(headings / math.tau)
    local = np.column_stack(
        [chords * np.cos(headings / 2), chords * np.sin(headings / 2), headings]
    )
    return to_parent(start, local)


def beside(line: Floats, offset: float | Floats) -> Floats:
    """Points (N, 2) that far to the left of poses (N, 3)."""
    normals = np.column_stack([-np.sin(line[:, 2]), np.cos(line[:, 2])])
    return line[:, :2] + np.asarray(offset)[..., None] * normals


class Junction(NamedTuple):
    first: int  # indices into the spine
    last: int
    ways: list[Floats]  # through it, between every two of its arms
    arms: list[Floats]  # outwards: the two that the route does not take


@dataclass(frozen=True)
class Layout:
    spine: Floats  # (N, 3) the centre line, along the route
    lanes: int  # each way
    junctions: list[Junction]

    @property
    def half_width(self) -> float:
        return self.lanes * LANE_WIDTH

    def lane_offset(self, lane: int) -> float:
        """Lane 0 is the one next to the centre line. Traffic keeps right."""
        return -(lane + 0.5) * LANE_WIDTH

    @cached_property
    def marked(self) -> list[Floats]:
        """The centre lines of all that is not a junction."""
        cuts = [0, *(end for j in self.junctions for end in (j.first, j.last)), len(self.spine) - 1]
        stretches = [self.spine[a : b + 1] for a, b in zip(cuts[::2], cuts[1::2], strict=True)]
        return stretches + [arm for junction in self.junctions for arm in junction.arms]

    @cached_property
    def road_map(self) -> RoadMap:
        ways = [way for junction in self.junctions for way in junction.ways]
        arms = [arm for junction in self.junctions for arm in junction.arms]
        lines = (shapely.LineString(line[:, :2]) for line in (self.spine, *ways, *arms))
        paved = shapely.union_all(
            [line.buffer(self.half_width + SHOULDER, cap_style="flat") for line in lines]
        )
        paved = paved.buffer(0.3, 1).buffer(-0.3, 1).simplify(0.03)  # closes the seams
        areas = [
            [np.array(ring.coords)[:-1] for ring in (part.exterior, *part.interiors)]
            for part in shapely.get_parts(paved)
        ]
        pieces = [(way, True) for way in ways]
        for line in self.marked:
            cuts = [*range(0, max(len(line) - 10, 1), _LANE_PIECE), len(line) - 1]
            pieces += [(line[a : b + 1], False) for a, b in pairwise(cuts)]
        lanes: list[Lane] = []
        for line, crossing in pieces:
            sparse = line[np.linspace(0, len(line) - 1, 9).astype(int)]
            for direction in sparse, sparse[::-1] + (0, 0, math.pi):
                edges = [beside(direction, -lane * LANE_WIDTH) for lane in range(self.lanes + 1)]
                ids = [str(len(lanes) + lane) for lane in range(self.lanes)]
                for name, pair in zip(ids, pairwise(edges), strict=True):
                    others = () if crossing else tuple(other for other in ids if other != name)
                    lane = lane_between(*pair, intersection=crossing)
                    lanes.append(replace(lane, id=name, changes_to=others))
        return RoadMap(areas, lanes)


def random_layout(random: np.random.Generator, length: float) -> Layout:
    lanes = int(random.integers(1, 3))
    spine, junctions = arc(np.zeros(3), 20, 0), []

    def extend(piece: Floats) -> None:
        nonlocal spine
        spine = np.vstack([spine, piece[1:]])

    def allowed(turn: float) -> float:
        return turn if abs(spine[-1, 2] + turn) <= _MAX_HEADING else -turn

    while len(spine) * SPACING < length:
        if random.random() < 0.4:
            turn = allowed(int(random.integers(-1, 2)) * math.pi / 2)
            junction, way = _junction(len(spine) - 1, spine[-1], 9.0 + 3.5 * lanes, turn)
            junctions.append(junction)
            extend(way)
        else:
            turn = allowed(random.choice([-1, 1]) * math.radians(random.uniform(15, 70)))
            extend(arc(spine[-1], abs(turn) * random.uniform(25, 70), turn))
        extend(arc(spine[-1], random.uniform(30, 60), 0))
    return Layout(spine, lanes, junctions)


def _junction(first: int, entry: Floats, radius: float, turn: float) -> tuple[Junction, Floats]:
    """It looks the same whichever way the route goes, so only the command can tell."""

    def way(start: Floats, turn: float) -> Floats:
        return arc(start, radius * (abs(turn) or 2), turn)

    turns = (-math.pi / 2, 0.0, math.pi / 2)
    right, ahead, left = ways = [way(entry, each) for each in turns]
    arms = [arc(w[-1], _ARM, 0) for w, each in zip(ways, turns, strict=True) if each != turn]
    about = np.array([0, 0, math.pi])
    others = [way(right[-1] + about, 0.0), *(way(ahead[-1] + about, t) for t in turns[::2])]
    taken = way(entry, turn)
    return Junction(first, first + len(taken) - 1, [right, ahead, left, *others], arms), taken

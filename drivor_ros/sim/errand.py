"""A start and a goal in a town, and the line on which a good driver gets from one to the other."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.errors import InputError
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.lanes import centre_of, is_a_junction, neighbours_of, turns_of
from drivor_ros.sim.town import Town
from drivor_ros.world.footprints import place_footprints
from drivor_ros.world.polylines import (
    distance_along,
    distances_of,
    interpolate,
    resample,
    with_headings,
)
from drivor_ros.world.ways import Way

SPACING = 0.5  # [m] between a line's poses
PASSING = (36.0, 12.0)  # [m] before a stopped car, the change of lane begins and ends
_LEAST_JUNCTIONS, _LENGTHS = 2, (200.0, 240.0)  # [m]
_CLEAR_OF_JUNCTIONS = (10.0, 30.0)  # [m] behind and ahead of the start and the goal
_RUN_OUT = 80.0  # [m] of the line lie past the goal, which the network does not know of
_ON_THE_CENTRE = 2.5  # [m] ahead of the rear axle, the point that keeps to the lane's centre
_TIGHTEST, _LEEWAY = 6.0, 0.2  # [m] the rear axle's radius, and the corners' way to the kerb
_LOST = 10.0  # [m] from the line
_TRIES = 2000


class StoppedCar(NamedTuple):
    lane: Any  # SUMO's
    along: float  # [m] of its centre, on that lane
    place: Floats  # (2,)
    free_lane: Any  # by which it is passed


@dataclass
class _Walk:
    """A way through the town, as it grows lane by lane."""

    lanes: list[Any] = field(default_factory=list)
    centres: list[Floats] = field(default_factory=list)  # as they are driven
    routed: list[Floats] = field(default_factory=list)  # as a router would give them
    turns: list[Any] = field(default_factory=list)
    stopped_cars: list[StoppedCar] = field(default_factory=list)

    @property
    def length(self) -> float:
        return float(sum(distances_of(centre)[-1] for centre in self.centres))

    def add(self, lane: Any, centre: Floats | None = None, routed: Floats | None = None) -> None:
        self.lanes.append(lane)
        self.centres.append(centre_of(lane) if centre is None else centre)
        self.routed.append(self.centres[-1] if routed is None else routed)


@dataclass(frozen=True)
class Errand:
    line: Floats  # (N, 3) of the rear axle, at each SPACING
    start: float  # [m] along the line
    goal: float
    route: Floats  # (N, 2) up to the goal. It knows the lanes, but nothing of the cars on them
    way: Way
    streets: list[str]  # SUMO's edges
    turns: list[Any]  # SUMO's connections between them
    stopped_cars: list[StoppedCar]

    @cached_property
    def distances(self) -> Floats:
        return np.arange(len(self.line)) * SPACING

    def at(self, along: Floats | float) -> Floats:
        return interpolate(self.line, self.distances, along)

    def along(self, points: Floats) -> Floats:
        """[m] on the line, of points (N, 2)."""
        return distance_along(self._points, np.ascontiguousarray(points))

    def is_far_from(self, pose: Floats, along: float) -> bool:
        return bool(np.linalg.norm(pose[:2] - self.at(along)[:2]) > _LOST)

    def lanes_near(self, lanes: list[Any], reach: float) -> list[Any]:
        """Those of SUMO's `lanes` that come within `reach` [m] of the route."""
        route = shapely.LineString(self.route).simplify(1.0)
        lines = [shapely.LineString(lane.getShape()) for lane in lanes]
        return list(compress(lanes, shapely.dwithin(route, lines, reach)))

    @cached_property
    def _points(self) -> Floats:
        return self.line[:, :2].copy()


def draw_errand(town: Town, random: np.random.Generator, *, with_stopped_cars: bool) -> Errand:
    """It passes no junction twice, and takes only turns that a car of this size can make."""
    firsts = [lane for lane in town.lanes if lane.getLength() > sum(_CLEAR_OF_JUNCTIONS)]
    for _ in range(_TRIES if firsts else 0):
        errand = _try(town, firsts[random.integers(len(firsts))], random, with_stopped_cars)
        if errand and _fits(errand, town):
            return errand
    raise InputError(
        f"{town.name} has no way of {_LENGTHS[0]:.0f} m over {_LEAST_JUNCTIONS} junctions for a car"
    )


def _try(town: Town, lane: Any, random: np.random.Generator, stopped_cars: bool) -> Errand | None:
    behind, ahead = _CLEAR_OF_JUNCTIONS
    start = random.uniform(behind, lane.getLength() - ahead)
    wanted, goal = start + random.uniform(*_LENGTHS), None
    walk, visited = _Walk(), {lane.getEdge().getFromNode()}
    while True:
        entry = walk.length
        may_be_blocked = stopped_cars and walk.lanes and lane.getLength() > PASSING[0] + 22
        if may_be_blocked and neighbours_of(lane) and random.random() < 0.5:
            lane = _pass_a_stopped_car(walk, lane, random)
        else:
            walk.add(lane)
        is_far_enough = sum(map(is_a_junction, walk.turns)) >= _LEAST_JUNCTIONS
        if goal is None and is_far_enough and max(wanted, entry + behind) < walk.length - behind:
            goal = max(wanted, entry + behind)
        visited.add(lane.getEdge().getToNode())
        turns = [turn for turn in turns_of(lane) if turn.getTo().getToNode() not in visited]
        if not turns or (goal is not None and walk.length > goal + _RUN_OUT):
            return None if goal is None else _errand(town, walk, start, goal)
        walk.turns.append(turns[random.integers(len(turns))])
        for across in town.lanes_across(walk.turns[-1]):
            walk.add(across)
        lane = walk.turns[-1].getToLane()


def _pass_a_stopped_car(walk: _Walk, lane: Any, random: np.random.Generator) -> Any:
    """Returns the lane in which the street is left."""
    free = neighbours_of(lane)[0]
    count = round(lane.getLength() / SPACING)
    old, new = resample(centre_of(lane), count), resample(centre_of(free), count)
    along, place = distances_of(old), random.uniform(PASSING[0] + 6, lane.getLength() - 16)
    done = (1 - np.cos(np.interp(along, place - np.array(PASSING), (0, np.pi)))) / 2
    # The route changes lanes over the whole street, too slowly to become a command.
    evenly = np.linspace(0, 1, count)
    walk.add(free, old + done[:, None] * (new - old), old + evenly[:, None] * (new - old))
    walk.stopped_cars.append(StoppedCar(lane, place, interpolate(old, along, place), free))
    return free


def _errand(town: Town, walk: _Walk, start: float, goal: float) -> Errand:
    centre = _evenly(np.vstack(walk.centres))
    ends = interpolate(centre, distances_of(centre), (start, goal))
    run_out = np.outer(np.arange(1, _RUN_OUT), (1, 0, 0))
    beyond = to_parent(with_headings(centre)[-1], run_out)[:, :2]
    guide = gaussian_filter1d(_evenly(np.vstack([centre, beyond])), 2, axis=0, mode="nearest")
    line = with_headings(_evenly(_trailing(guide)))
    routed = _evenly(np.vstack(walk.routed))
    [last] = distance_along(routed, ends[1:])
    route = interpolate(routed, distances_of(routed), np.append(np.arange(0, last - 1, 2.0), last))
    start, goal = distance_along(line[:, :2].copy(), np.array([ends[0], route[-1]]))
    return Errand(
        line,
        float(start),
        float(goal),
        route,
        Way([town.graph.by_id[lane.getID()][0] for lane in walk.lanes]),
        [lane.getEdge().getID() for lane in walk.lanes if lane.isNormal()],
        walk.turns,
        walk.stopped_cars,
    )


def _evenly(points: Floats) -> Floats:
    distances = distances_of(points)
    return interpolate(points, distances, np.arange(0, distances[-1], SPACING))


def _trailing(guide: Floats) -> Floats:
    """Where the rear axle runs: inside each bend, so that the front swings out less."""
    points = guide @ (1, 1j)
    axles = [points[0]]
    for point in points[round(_ON_THE_CENTRE / SPACING) + 2 :].tolist():
        axles.append(point - _ON_THE_CENTRE * (point - axles[-1]) / abs(point - axles[-1]))
    return np.column_stack([np.real(axles), np.imag(axles)])


def _fits(errand: Errand, town: Town) -> bool:
    poses = errand.at(np.arange(errand.start, errand.goal + 5, 1.0))
    car = place_footprints(np.pad(poses, ((0, 0), (0, 3)))[None], VEHICLE, None)
    corners = shapely.multipoints(np.column_stack([car.corner_x.ravel(), car.corner_y.ravel()]))
    is_gentle = np.abs(np.diff(poses[:, 2])).max() < 1 / _TIGHTEST
    if not (is_gentle and shapely.contains(town.paved, corners)):
        return False
    return bool(shapely.distance(town.paved.boundary, corners) > _LEEWAY)

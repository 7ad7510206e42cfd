"""What the map says at the car's place. Its cost does not grow with the map."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.core.observation import Command
from drivor_ros.world.gates import Gate, GateKind, gates_along
from drivor_ros.world.lane_graph import LaneGraph, Link, Match
from drivor_ros.world.polygons import Polygons, pack
from drivor_ros.world.polylines import distances_from, distances_of, interpolate
from drivor_ros.world.road_map import RoadMap
from drivor_ros.world.route import PlacedRoute, Route
from drivor_ros.world.ways import REACH, Branching, Way

_KEPT_FOR = 40.0  # [m] of driving, before the map is cut and the route is read anew
_ROAD_REACH = 250.0  # [m] more than a candidate's length
_LANE_REACH = 5.5  # [m] to the centre of the next lane, from the far side of the car's own
_ALONG_IT = math.radians(45)
_OTHER_LANE = 1.8  # [m] between the centres of two lanes, at least
_OWN_SIDE, _OTHER_SIDE = 6.0, 2.5  # [m] a gate's reach to a side on which there is no other way
_CHANGE_AHEAD = 70.0  # [m] so early, the car makes for the lane that its route changes to
_OVERLAP = 0.1  # [m] so that no candidate slips between two gates
_BEHIND = 10.0  # [m] of the rear axle, gates are of no more interest


class GateAhead(NamedTuple):
    gate: Gate
    pose: Floats  # (3,) in the car's frame
    distance: float  # [m] from the rear axle, along its way
    left: float  # [m] how far it reaches to either side
    right: float
    is_own: bool  # it is not a neighbouring lane's


@dataclass(frozen=True)
class MapView:
    road_map: RoadMap
    graph: LaneGraph
    pose: Floats  # (3,) the rear axle on the map
    drivable: Polygons  # in the map's frame; whole only around the car
    lane: str = ""  # the id of the car's
    line: Floats | None = None  # (N, 3) the centre of its way ahead, in the car's frame
    # (N, 3) the same of the lane beside it, where the route changes to that.
    next_lane: Floats | None = None
    limits: tuple[tuple[float, float], ...] = ()  # from where [m] on which limit [m/s] holds
    gates: tuple[GateAhead, ...] = ()


class _Ways(NamedTuple):
    """The car's own way, then those of the lanes beside it."""

    ways: list[Way]
    gates: list[tuple[int, Gate, float, float]]  # its way's index, and its reach left and right
    poses: Floats  # (gates, 3)


class MapViewer:
    """It keeps what it has looked up for as long as the car stays in the same lanes."""

    def __init__(self, road_map: RoadMap) -> None:
        self.road_map, self.graph = road_map, LaneGraph(road_map.lanes)
        self._crossings, self._drivable = pack(road_map.crossings), road_map.drivable
        self._centre: Floats | None = None
        self._intent: Route | Command | None = None
        self._branching = Branching(None, Command.STRAIGHT)
        self._known: dict[tuple[Link, ...], _Ways] = {}

    def view(self, pose: Floats, command: Command, route: PlacedRoute | None) -> MapView:
        has_moved = self._centre is None or math.dist(self._centre, pose[:2]) > _KEPT_FOR
        if has_moved:
            self._centre = pose[:2]
            self._drivable = self.road_map.drivable.cut(pose[:2], _ROAD_REACH + _KEPT_FOR)
        intent = route.route if route else command
        if has_moved or intent is not self._intent:
            self._intent, self._known = intent, {}
            points = to_parent(pose, route.ahead)[:, :2] if route else None
            self._branching = Branching(points, command)
        if not (matches := self._lanes_at(pose)):
            return MapView(self.road_map, self.graph, pose, self._drivable)
        links = tuple(match.link for match in matches)
        if links not in self._known:
            self._known[links] = self._look_up(links)
        ways, gates, poses = self._known[links]
        own, along = ways[0], matches[0].along

        def line_of(index: int) -> Floats:
            return to_local(pose, ways[index].at(matches[index].along + np.arange(0, REACH, 2.0)))

        wanted = _lane_of_the_route(matches, pose, route) if route else 0
        ahead_of_the_car = (
            GateAhead(gate, seen, distance, left, right, index == 0)
            for (index, gate, left, right), seen in zip(gates, to_local(pose, poses), strict=True)
            if -_BEHIND < (distance := gate.distance - matches[index].along) < REACH
        )
        return MapView(
            self.road_map,
            self.graph,
            pose,
            self._drivable,
            lane=links[0].lane.id,
            line=line_of(0),
            next_lane=line_of(wanted) if wanted else None,
            limits=tuple((start - along, limit) for start, limit in own.limits),
            gates=tuple(ahead_of_the_car),
        )

    def _lanes_at(self, pose: Floats) -> list[Match]:
        """The car's own lane, then any to its left and right."""

        def best_of(matches: list[Match]) -> Match:
            """Where lanes overlap, as in a junction, the route or the command decides."""
            least = min(match.misfit for match in matches)
            alike = [match for match in matches if match.misfit < least + _OTHER_LANE / 2]
            alike = [match for match in alike if not match.beyond] or alike
            if len(alike) == 1:
                return alike[0]
            return min(alike, key=lambda m: m.misfit + self._branching.misfit(m.link, m.along))

        near = self.graph.matches(pose, _LANE_REACH)
        if not (near := [match for match in near if match.angle < _ALONG_IT]):
            return []
        own = best_of(near)
        found = [own]
        for side in 1, -1:
            beside = [
                m for m in near if side * (own.aside - m.aside) > _OTHER_LANE and not m.beyond
            ]
            found += [best_of(beside)] if beside else []
        return found

    def _look_up(self, links: tuple[Link, ...]) -> _Ways:
        ways = [Way.starting_at(link, self._branching) for link in links]
        gates, seen = [], set[tuple[object, ...]]()
        for index, way in enumerate(ways):
            for gate in gates_along(way, self.graph, self._crossings):
                if gate.key not in seen:
                    others = [other for other in ways if other is not way]
                    widest = _OTHER_SIDE if index else _OWN_SIDE
                    gates.append((index, gate, *_reach(gate, others, widest)))
            seen = {gate.key for _, gate, _, _ in gates}
        return _Ways(ways, gates, np.reshape([gate.pose for _, gate, _, _ in gates], (-1, 3)))


def _lane_of_the_route(matches: list[Match], pose: Floats, route: PlacedRoute) -> int:
    """The index of the lane that the route is in soon: the car's own, or one it may change to."""
    own = matches[0]
    if not own.link.changes_to:
        return 0
    ahead = min(own.link.length - own.along, _CHANGE_AHEAD)
    place = to_parent(pose, interpolate(route.ahead, distances_of(route.ahead), [ahead]))[:, :2]
    misses = [
        distances_from(each.link.poses[:, :2].copy(), place.copy())[0]
        if each is own or each.link in own.link.changes_to
        else math.inf
        for each in matches
    ]
    return int(np.argmin(misses))


def _reach(gate: Gate, others: list[Way], widest: float) -> tuple[float, float]:
    """[m] left and right: halfway to another way that passes it, so that each lane has its own."""
    left = right = widest
    for other in others if gate.kind != GateKind.CROSSING else ():
        seen = to_local(gate.pose, other.poses)
        ahead, aside, _ = seen[np.hypot(seen[:, 0], seen[:, 1]).argmin()]
        if abs(ahead) < 1 and _OTHER_LANE < aside < _OWN_SIDE:
            left = min(left, aside / 2 + _OVERLAP)
        elif abs(ahead) < 1 and _OTHER_LANE < -aside < _OWN_SIDE:
            right = min(right, -aside / 2 + _OVERLAP)
    return left, right

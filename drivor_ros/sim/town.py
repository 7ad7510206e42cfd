"""A SUMO network, with its roads as a map."""

import shutil
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
import sumolib

from drivor_ros.core.observation import Command
from drivor_ros.errors import InputError
from drivor_ros.sim.lanes import (
    CAR,
    WALKER,
    centre_of,
    end_line,
    end_pose,
    is_a_junction,
    neighbours_of,
    signal_of,
    turns_of,
)
from drivor_ros.sim.streets import VERGE, build_town
from drivor_ros.sim.sumo import netconvert
from drivor_ros.world.lane_graph import LaneGraph
from drivor_ros.world.polylines import distances_of
from drivor_ros.world.priority import are_opposed
from drivor_ros.world.road_map import Control, ControlKind, Lane, Rings, RoadMap

GUTTER = 0.4  # [m] of road beside the outer lanes
_SHORTEST_LANE = 0.05  # [m] where two streets merely join, SUMO has a lane of no length
_TURNS = {"l": Command.LEFT, "t": Command.LEFT, "r": Command.RIGHT}
_GIVING_WAY = {"m": ControlKind.GIVE_WAY, "=": ControlKind.GIVE_WAY}
_GIVING_WAY |= dict.fromkeys("sw", ControlKind.STOP_SIGN)
_MAX_BYTES = 100_000_000


class Town:
    def __init__(self, name: str, build: Callable[[Path], Path]) -> None:
        """`build` writes its network into a folder, which lasts as long as the town."""
        self.name, self._folder = name, TemporaryDirectory(prefix="drivor_town_")
        self.file = build(Path(self._folder.name))
        self.net = sumolib.net.readNet(str(self.file), withPedestrianConnections=True)
        streets = self.net.getEdges(withInternal=False)
        self.lanes = [lane for edge in streets for lane in edge.getLanes() if lane.allows(CAR)]
        if not self.lanes:
            raise InputError(f"{name} has no lanes for cars, so it is no town")
        self.sidewalks = [
            lane
            for edge in streets
            for lane in edge.getLanes()
            if lane.getPermissions() == {WALKER}
        ]
        mapped = [each for lane in self.lanes for each in self._with_ways_on(lane)]
        self.paved = self._pave(mapped)
        self.crossings = self._lanes_for("crossing")
        crossings = [rings_of(_strip(lane))[0] for lane in self.crossings]
        self.road_map = RoadMap(rings_of(self.paved), mapped, crossings)
        self.graph = LaneGraph(mapped)

    def lanes_across(self, turn: Any) -> list[Any]:
        """Within the junction. There are two where a turn has a place to wait."""
        lanes = []
        while turn.getViaLaneID():
            lanes.append(self.net.getLane(turn.getViaLaneID()))
            turn = lanes[-1].getOutgoing()[0]
        return [lane for lane in lanes if distances_of(centre_of(lane))[-1] > _SHORTEST_LANE]

    def gives_way(self, lane: Any) -> bool:
        """Whether a street's lane ends at a give-way line or a stop sign."""
        [link] = self.graph.by_id[lane.getID()]
        controls = (control for each in link.successors for control in each.lane.controls)
        return any(control.kind != ControlKind.SIGNAL for control in controls)

    def _with_ways_on(self, lane: Any) -> list[Lane]:
        """A street's lane, and those across the junction at its end."""
        found, firsts = [], []
        controls: list[Control] = []
        for turn in turns_of(lane):
            across = self.lanes_across(turn)
            ids = [each.getID() for each in (*across, turn.getToLane())]
            firsts.append(ids[0])
            control = self._controls(turn)
            if not across:
                controls += control
            for index, each in enumerate(across):
                found.append(
                    _lane(
                        each,
                        intersection=is_a_junction(turn),
                        turn=_TURNS.get(turn.getDirection(), Command.STRAIGHT),
                        next=(ids[index + 1],),
                        controls=() if index else control,
                    )
                )
        beside = tuple(each.getID() for each in neighbours_of(lane))
        own = _lane(lane, next=tuple(firsts), changes_to=beside, controls=tuple(controls))
        return [own, *found]

    def _controls(self, turn: Any) -> tuple[Control, ...]:
        name = f"{turn.getFromLane().getID()} to {turn.getToLane().getID()}"
        line = end_line(turn.getFromLane())
        if turn.getTLSID():
            return (Control(name, ControlKind.SIGNAL, line, signal=signal_of(turn)),)
        if turn.getState() not in _GIVING_WAY:
            return ()
        junction = turn.getJunction()
        others = (
            other
            for edge in junction.getIncoming()
            if not edge.isSpecial()
            for lane in edge.getLanes()
            for other in turns_of(lane)
        )
        first = [other for other in others if junction.forbids(other, turn)]
        course = _course_into(turn)
        if all(are_opposed(_course_into(other), course) for other in first):
            return ()  # a turn across oncoming traffic has no line
        lanes = (lane for other in first for lane in self.lanes_across(other))
        priority = tuple(lane.getID() for lane in lanes)
        return (Control(name, _GIVING_WAY[turn.getState()], line, priority=priority),)

    def _lanes_for(self, function: str) -> list[Any]:
        edges = (edge for edge in self.net.getEdges() if edge.getFunction() == function)
        return [edge.getLane(0) for edge in edges]

    def _pave(self, lanes: Iterable[Lane]) -> Any:
        nodes = dict.fromkeys(lane.getEdge().getToNode() for lane in self.lanes)
        junctions = shapely.union_all([_filled(node.getShape()) for node in nodes])
        parts = [shapely.Polygon(lane.rings[0]) for lane in lanes]
        corners = [_filled(lane.getShape()) for lane in self._lanes_for("walkingarea")]
        pavement = shapely.union_all([*map(_strip, self.sidewalks), *corners]).buffer(VERGE, 2)
        # Shrinking and growing again removes the slivers between a junction and its pavement.
        middles = junctions.difference(pavement).buffer(-0.3, 2).buffer(0.3, 2)
        return shapely.union_all([*parts, middles]).buffer(GUTTER, 2).simplify(0.04)


@lru_cache(maxsize=1)
def generated_town(seed: int) -> Town:
    return Town(f"the town of seed {seed}", partial(build_town, seed))


@lru_cache(maxsize=1)
def town_in(file: Path) -> Town:
    """Its signals are timed anew: those of a file may wait for a controller that is not there."""
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"{file} has over {_MAX_BYTES // 10**6} MB; cut it with netconvert")

    def build(folder: Path) -> Path:
        # A copy, since netconvert takes a comma in a name for a list.
        options = {"sumo-net-file": shutil.copy(file, folder / "given"), "tls.rebuild": "true"}
        try:
            return netconvert(options, folder)
        except InputError as error:
            raise InputError(f"{file} is no SUMO network (.net.xml): {error}") from None

    return Town(str(file), build)


def rings_of(shape: Any) -> list[Rings]:
    parts = (part for part in shapely.get_parts(shape) if part.area > 0)
    return [[np.array(ring.coords)[:-1] for ring in shapely.get_rings(part)] for part in parts]


def _lane(lane: Any, **facts: Any) -> Lane:
    centre = shapely.get_coordinates(shapely.LineString(centre_of(lane)).simplify(0.01))
    return Lane(
        rings_of(_strip(lane))[0][:1],
        centre_line=centre,
        id=lane.getID(),
        speed_limit=lane.getSpeed(),
        **facts,
    )


def _strip(lane: Any) -> Any:
    line = shapely.LineString(lane.getShape())
    ends = "flat" if line.length > _SHORTEST_LANE else "square"
    return line.buffer(lane.getWidth() / 2, cap_style=ends, join_style="mitre").simplify(0.02)


def _filled(outline: Any) -> Any:
    return shapely.Polygon(outline if len(outline or ()) > 3 else None).buffer(0)


def _course_into(turn: Any) -> float:
    return float(end_pose(turn.getFromLane())[2])

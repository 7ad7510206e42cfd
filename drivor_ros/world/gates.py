"""The places along a way at which the car may have to wait."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Command
from drivor_ros.world.lane_graph import LaneGraph
from drivor_ros.world.polygons import Polygons, in_any
from drivor_ros.world.priority import JUNCTION, Approaches, approaches, meetings, of_lanes, oncoming
from drivor_ros.world.road_map import ControlKind
from drivor_ros.world.ways import Way

_TURNING = math.radians(35)
_TURN_LENGTH = 30.0  # [m] past a line, over which a turn shows
_BEFORE_THE_CROSSING = 1.0  # [m]
_BEFORE_THE_ONCOMING = 2.5  # [m] along the way, before it comes within their touch


class GateKind(StrEnum):
    SIGNAL = "signal"
    STOP_SIGN = "stop sign"
    GIVE_WAY = "give-way line"
    TURN = "turn across traffic"
    CROSSING = "crossing"


_KINDS = {
    ControlKind.SIGNAL: GateKind.SIGNAL,
    ControlKind.STOP_SIGN: GateKind.STOP_SIGN,
    ControlKind.GIVE_WAY: GateKind.GIVE_WAY,
}


@dataclass(frozen=True, eq=False)
class Gate:
    key: tuple[object, ...]  # the same on whichever way it is found
    kind: GateKind
    graph: LaneGraph
    way: Way
    distance: float  # [m] along the way
    turn: Command = Command.STRAIGHT
    signal: str = ""  # its own, or the one that rules its junction
    priority: tuple[str, ...] = ()  # ids of lanes; empty means all that cross or merge
    crossing: Polygons | None = None
    entry: float = 0.0  # [rad] the heading with which the car enters a turn

    @cached_property
    def pose(self) -> Floats:
        return self.way.at(self.distance)

    @cached_property
    def approaches(self) -> Approaches:
        """Of the traffic that has priority."""
        found = meetings(self.graph, self.way, self.distance)
        if self.kind == GateKind.TURN:
            found = oncoming(found, self.entry)
        elif self.priority:
            found = of_lanes(found, self.priority)
        return approaches(found, self.way, self.distance)


def gates_along(way: Way, graph: LaneGraph, crossings: Polygons) -> list[Gate]:
    """The nearest first."""
    controls = _controls(way, graph)
    signals = [gate for gate in controls if gate.kind == GateKind.SIGNAL]
    gates = signals + _crossings(way, graph, crossings)
    for gate in *controls, *_turns(way, graph):
        if gate.kind != GateKind.SIGNAL:
            reach = JUNCTION if gate.kind == GateKind.TURN else JUNCTION / 2
            ruling = [s for s in signals if -5 < gate.distance - s.distance < reach]
            gates.append(replace(gate, signal=ruling[-1].signal) if ruling else gate)
    return sorted(gates, key=lambda gate: gate.distance)


def _controls(way: Way, graph: LaneGraph) -> list[Gate]:
    gates = []
    for index, link in enumerate(way.links):
        for control in link.lane.controls:
            if link.lane.two_way and link is not graph.by_id[link.lane.id][0]:
                continue  # it is for the lane's own direction
            distance = way.meets(control.line, index)
            gate = Gate(
                key=(control.id, link),
                kind=_KINDS[control.kind],
                graph=graph,
                way=way,
                distance=distance,
                turn=_turn_after(way, distance),
                signal=control.signal,
                priority=control.priority,
            )
            gates.append(gate)
    return gates


def _turn_after(way: Way, distance: float) -> Command:
    """As the map says, or else as the way bends."""
    for link, start in zip(way.links, way.starts, strict=True):
        is_next = start + link.length > distance + 1 and start < distance + _TURN_LENGTH
        if is_next and link.lane.turn:
            return link.lane.turn
    turn = way.at(distance + _TURN_LENGTH)[2] - way.at(distance)[2]
    if abs(turn) < _TURNING:
        return Command.STRAIGHT
    return Command.LEFT if turn > 0 else Command.RIGHT


def _turns(way: Way, graph: LaneGraph) -> list[Gate]:
    """Where the way turns off across oncoming traffic. So no side of the road is assumed."""
    gates: list[Gate] = []
    for link, start in zip(way.links, way.starts.tolist(), strict=True):
        is_a_branch = any(len(earlier.successors) > 1 for earlier in link.predecessors)
        if not (link.lane.intersection or is_a_branch):
            continue
        turn = _turn_after(way, start)
        if turn == Command.STRAIGHT or (gates and start < gates[-1].distance + JUNCTION / 2):
            continue
        entry = link.poses[0, 2]
        if found := oncoming(meetings(graph, way, start), entry):
            distance = min(meeting.own_enter for meeting in found) - _BEFORE_THE_ONCOMING
            key = GateKind.TURN, link
            gates.append(Gate(key, GateKind.TURN, graph, way, distance, turn, entry=entry))
    return gates


def _crossings(way: Way, graph: LaneGraph, crossings: Polygons) -> list[Gate]:
    distances = np.arange(0, way.distances[-1], 0.5)
    xs, ys = way.at(distances).T[:2, None].copy()
    low, high = (xs.min(), ys.min()), (xs.max(), ys.max())
    near = ((crossings.boxes[:, :2] <= high) & (crossings.boxes[:, 2:] >= low)).all(axis=1)
    gates = []
    for index in np.flatnonzero(near).tolist():
        crossing = crossings.select([index])
        if (inside := in_any(crossing, xs, ys)[0]).any():
            distance = distances[inside.argmax()] - _BEFORE_THE_CROSSING
            key = GateKind.CROSSING, index
            gates.append(Gate(key, GateKind.CROSSING, graph, way, distance, crossing=crossing))
    return gates

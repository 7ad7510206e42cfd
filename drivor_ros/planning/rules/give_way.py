"""Waits at signs, crossings and turns across traffic until those with priority are clear."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.planning.context import Context
from drivor_ros.planning.crossing import SHORT_OF_IT
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.slowing import FIRM, GENTLE, RESERVE, braking_distance
from drivor_ros.planning.waiting import can_wait, gates_not_passed, waiting_bounds
from drivor_ros.settings.schema import Settings
from drivor_ros.world.gates import Gate, GateKind
from drivor_ros.world.polygons import in_any
from drivor_ros.world.prediction import Kind, Prediction
from drivor_ros.world.signals import Aspect, aspect_for

_KINDS = (GateKind.STOP_SIGN, GateKind.GIVE_WAY, GateKind.TURN, GateKind.CROSSING)
_LOOK_AHEAD = 10.0  # [m] more than the gentle braking distance
_HALTED, _AT_THE_SIGN = 0.1, SHORT_OF_IT + 2.0  # [m/s], [m] from the bumper to the line
_MOVING = 0.5  # [m/s] slower traffic is waiting itself
_IN_THE_LANE, _ALONG_IT = 2.0, math.cos(math.radians(45))  # [m] from its centre
_PULLING_AWAY, _THROUGH_A_JUNCTION = 1.2, 5.0  # [m/s²], [m/s] as the car is expected to drive
_SPARE_BEFORE, _SPARE_AFTER = 2.0, 1.0  # [s] when the car goes before another, or after it
_ON_OUR_PART = 4.0  # [m] of a crossing, to either side of the lane's centre
_CROSSING_LENGTH = 6.0  # [m] along the car's way


def give_way(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    for kind in _KINDS:
        yield from waiting_bounds(kind, ranking, context, settings, FIRM)


def decide_at_signs(context: Context, settings: Settings) -> tuple[set[object], set[object]]:
    """The gates to wait at, and the stop signs at which the car has made its full stop."""
    waiting: set[object] = set()
    halted: set[object] = set()
    if context.map is None or context.objects is None:
        return waiting, halted
    reach = braking_distance(context.speed, GENTLE, RESERVE) + _LOOK_AHEAD
    for ahead, room in gates_not_passed(context, settings):
        gate = ahead.gate
        if gate.kind not in _KINDS or room > reach or _is_overruled(gate, context):
            continue
        if gate.kind == GateKind.STOP_SIGN:
            is_halting = abs(context.speed) < _HALTED and room < _AT_THE_SIGN
            if not (is_halting or gate.key in context.memory.halted_at):
                waiting.add(gate.key)
                continue
            halted.add(gate.key)
        objects, speed = context.objects, max(context.speed, 0.0)
        length = settings.vehicle.front + settings.vehicle.rear
        if can_wait(ahead, room, context) and is_busy(
            gate, objects, context.map.pose, Approach(room, speed, length)
        ):
            waiting.add(gate.key)
    return waiting, halted


class Approach(NamedTuple):
    """The car, as it comes to a gate."""

    room: float  # [m] from its bumper
    speed: float  # [m/s]
    length: float  # [m]

    def reaches(self, past_the_gate: Floats | float) -> Floats:
        """[s] at the earliest, for its front."""
        distance = np.maximum(self.room + past_the_gate, 0)
        return (np.sqrt(self.speed**2 + 2 * GENTLE * distance) - self.speed) / GENTLE

    def clears(self, past_the_gate: Floats | float) -> Floats:
        """[s] at the latest, for its rear."""
        top = max(self.speed, _THROUGH_A_JUNCTION)
        lost = (top - self.speed) ** 2 / (2 * _PULLING_AWAY * top)  # while it speeds up
        return np.asarray((self.room + past_the_gate + self.length) / top + lost)


def is_busy(gate: Gate, objects: Prediction, pose: Floats, car: Approach) -> bool:
    """`pose` is the objects' frame on the map."""
    if gate.kind == GateKind.CROSSING:
        return _is_crossing_busy(gate, objects, pose, car)
    return _is_junction_busy(gate, objects, pose, car)


def _is_overruled(gate: Gate, context: Context) -> bool:
    """A signal that works replaces the signs, and its green arrow protects a turn."""
    if not gate.signal or context.signals is None:
        return False
    aspect = aspect_for(context.signals.get(gate.signal, ()), gate.turn)
    return aspect == Aspect.GREEN_ARROW if gate.kind == GateKind.TURN else aspect != Aspect.CAUTION


def _is_junction_busy(gate: Gate, objects: Prediction, pose: Floats, car: Approach) -> bool:
    """Someone on a lane with priority would be where it meets ours while the car is there."""
    velocities, lanes = objects.velocities, gate.approaches
    speeds = np.hypot(*velocities.T)
    moving = np.flatnonzero(speeds > _MOVING)
    courses = np.arctan2(velocities[moving, 1], velocities[moving, 0])
    others = to_parent(pose, np.column_stack([objects.at(0.0)[moving, :2], courses]))
    who, where = np.nonzero(cdist(others[:, :2], lanes.poses[:, :2]) < _IN_THE_LANE)
    follows_it = np.cos(others[who, 2] - lanes.poses[where, 2]) > _ALONG_IT
    who, where = moving[who[follows_it]], where[follows_it]
    half_lengths = objects.sizes[who, 0] / 2
    enters = (lanes.enter[where] - half_lengths) / speeds[who]
    leaves = (lanes.leave[where] + half_lengths) / speeds[who]
    car_is_first = car.clears(lanes.own_leave[where]) + _SPARE_BEFORE < enters
    other_is_first = leaves + _SPARE_AFTER < car.reaches(lanes.own_enter[where])
    return not (car_is_first | other_is_first).all()


def _is_crossing_busy(gate: Gate, objects: Prediction, pose: Floats, car: Approach) -> bool:
    """Someone is on the car's part of the crossing, or will be, before the car has passed it."""
    assert gate.crossing is not None
    times = objects.times
    first = min(float(car.reaches(0.0)) - _SPARE_AFTER, times[-1])
    last = car.clears(_CROSSING_LENGTH) + _SPARE_BEFORE
    people = objects.poses[objects.kinds == Kind.PERSON][:, (times >= first) & (times <= last)]
    places = to_parent(pose, people.reshape(-1, 3))
    ahead, aside, _ = to_local(gate.pose, places).T
    near = places[(np.abs(aside) < _ON_OUR_PART) & (np.abs(ahead) < 2 * _CROSSING_LENGTH)]
    return len(near) > 0 and bool(in_any(gate.crossing, *near.T[:2, None].copy()).any())

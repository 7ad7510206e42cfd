"""Where a good driver, who knows the truth, has to stop."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.core.geometry import to_local
from drivor_ros.planning.rules.give_way import Approach, is_busy
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.errand import PASSING, SPACING, Errand, StoppedCar
from drivor_ros.sim.lanes import aspect_of
from drivor_ros.sim.temperaments import Drivers
from drivor_ros.sim.town import Town
from drivor_ros.sim.traffic import Others
from drivor_ros.world.boxes import separation
from drivor_ros.world.gates import Gate, GateKind, gates_along
from drivor_ros.world.motion import SPEED
from drivor_ros.world.polygons import pack
from drivor_ros.world.prediction import Kind, Prediction, predict
from drivor_ros.world.signals import Aspect

_SHORT_OF_A_LINE, _SHORT_OF_OTHERS = 1.5, 3.0  # [m]
_SIGHT = 50.0  # [m]
_FIRM = 3.5  # [m/s²] what needs more is too late to stop for
_ROOM = 0.3  # [m] to others
_LENGTH, _HALF_WIDTH = VEHICLE.front + VEHICLE.rear, VEHICLE.width / 2
_CENTRE = _LENGTH / 2 - VEHICLE.rear  # [m] ahead of the rear axle


class Expert:
    """It takes the car ahead to stand: the network, with one frame, cannot see speeds either."""

    def __init__(self, town: Town, errand: Errand) -> None:
        self.drivers, self._errand = Drivers(errand), errand
        gates = gates_along(errand.way, town.graph, pack(town.road_map.crossings))
        places = errand.along(np.reshape([gate.pose[:2] for gate in gates], (-1, 2)))
        self.gates = list(zip(gates, places.tolist(), strict=True))  # with [m] along the line

    def stop(
        self, state: Floats, along: float, others: Others, signals: Mapping[str, str]
    ) -> float:
        """[m] that the car may go on."""
        others = others.near(state, 1.6 * _SIGHT)
        stops = [
            self._behind_others(state, along, others),
            *self._at_gates(state, along, others, signals),
            *(self._to_pull_out(car, state, along, others) for car in self._errand.stopped_cars),
        ]
        return min(stops)

    def red_lines(self, state: Floats, along: float, signals: Mapping[str, str]) -> list[Floats]:
        """The poses of the signals' lines at which it waits."""
        return [
            gate.pose
            for gate, room in self._gates_ahead(along)
            if gate.kind == GateKind.SIGNAL and _waits_at_signal(gate, room, state[SPEED], signals)
        ]

    def _gates_ahead(self, along: float) -> Iterator[tuple[Gate, float]]:
        """Each with its distance [m] from the bumper."""
        for gate, place in self.gates:
            if -0.5 < (room := place - along - VEHICLE.front) < _SIGHT:
                yield gate, room

    def _at_gates(
        self, state: Floats, along: float, others: Others, signals: Mapping[str, str]
    ) -> Iterator[float]:
        speed, future = state[SPEED], None
        for gate, room in self._gates_ahead(along):
            if gate.kind == GateKind.SIGNAL:
                waits = _waits_at_signal(gate, room, speed, signals)
            elif _can_stop(room, speed) and not _is_protected(gate, signals):
                future = future or _predicted(others)
                waits = is_busy(gate, future, np.zeros(3), Approach(room, speed, _LENGTH))
            else:
                waits = False
            if waits:
                yield room - _SHORT_OF_A_LINE

    def _behind_others(self, state: Floats, along: float, others: Others) -> float:
        local = to_local(state[:3], others.poses)
        # People, and cars that cross, also block the ground that they are about to enter.
        seconds = np.where(np.abs(np.sin(local[:, 2])) > 0.6, 1.0, 0.0)
        sweeps = others.speeds * np.where(others.kinds == Kind.PERSON, 1.0, seconds)
        courses = np.column_stack([np.cos(others.poses[:, 2]), np.sin(others.poses[:, 2])])
        centres = others.poses[:, :2] + courses * sweeps[:, None] / 2
        halves = (others.sizes[:, :2] + np.outer(sweeps, (1, 0))) / 2
        boxes = np.column_stack([centres, courses, halves])[local[:, 0] > _CENTRE]
        return _first_touch(self.drivers.path(state, along), boxes) - _SHORT_OF_OTHERS

    def _to_pull_out(self, car: StoppedCar, state: Floats, along: float, others: Others) -> float:
        """It lets those go by who are beside it or close behind, in the lane that it needs."""
        room = self._errand.along(car.place[None])[0] - PASSING[0] + 4 - along
        if not -8 < room < 20:
            return math.inf
        ahead, aside, turned = to_local(state[:3], others.poses).T
        side = car.free_lane.getIndex() - car.lane.getIndex()
        is_in_it = (side * aside > 1.8) & (side * aside < 6) & (np.cos(turned) > 0.8)
        behind = 4 + 3 * np.maximum(others.speeds - state[SPEED], 0) + 0.5 * others.speeds
        is_close = (ahead > -behind) & (ahead < _LENGTH + 2) & (others.speeds > 0.5)
        return room if (is_in_it & is_close & (others.kinds == Kind.VEHICLE)).any() else math.inf


def _can_stop(room: float, speed: float) -> bool:
    return speed < 2 or speed**2 / (2 * _FIRM) + 0.2 * speed < room


def _waits_at_signal(gate: Gate, room: float, speed: float, signals: Mapping[str, str]) -> bool:
    aspect = aspect_of(signals[gate.signal])
    return aspect == Aspect.RED or (aspect == Aspect.AMBER and _can_stop(room, speed))


def _predicted(others: Others) -> Prediction:
    motions = np.pad(others.velocities, ((0, 0), (0, 2)))
    return predict(others.names, others.poses, others.sizes[:, :2], others.kinds, motions, {})


def _is_protected(gate: Gate, signals: Mapping[str, str]) -> bool:
    return gate.kind == GateKind.TURN and signals.get(gate.signal) == "G"


@compiled
def _first_touch(path: Floats, boxes: Floats) -> float:
    """[m] along the path. A box that is too near already does not forbid moving past it."""
    first = len(path)
    for x, y, cos, sin, half_length, half_width in boxes:
        room = _ROOM
        for k in range(first):
            ahead, left = math.cos(path[k, 2]), math.sin(path[k, 2])
            centre_x, centre_y = path[k, 0] + _CENTRE * ahead, path[k, 1] + _CENTRE * left
            car = centre_x, centre_y, ahead, left, _LENGTH / 2, _HALF_WIDTH
            gap = separation(car, (x, y, cos, sin, half_length, half_width))
            if k == 0:
                room = min(room, max(gap - 0.05, 0.0))
            if gap < room:
                first = k
                break
    return first * SPACING if first < len(path) else math.inf

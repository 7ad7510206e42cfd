"""SUMO's cars, pedestrians and signals around our car."""

import math
from itertools import count
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.errors import DrivorError
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.errand import Errand
from drivor_ros.sim.lanes import CAR, turns_of
from drivor_ros.sim.sumo import as_words, libsumo
from drivor_ros.sim.town import Town
from drivor_ros.world.motion import DT, SPEED
from drivor_ros.world.prediction import Kind

# Length, width and height [m]; and the share of the traffic.
_MODELS = {
    "small": ((3.9, 1.7, 1.45), 0.3),
    "saloon": ((4.7, 1.85, 1.5), 0.55),
    "van": ((5.4, 2.0, 2.2), 0.15),
}
_PERSON = (0.5, 0.6, 1.75)  # [m]
_LANE_FOR_A_CAR, _SIDEWALK_FOR_A_PERSON = 100.0, 70.0  # [m] at a density of 1
_CARS_WITHIN, _PEOPLE_WITHIN = 70.0, 25.0  # [m] of the errand's line, the town is alive
_UNSEEN = 90.0  # [m] from our car, others may appear
_WARM_UP = 6.0  # [s]
_BRAKE_LIGHTS = 8  # SUMO's bit
_OURS, _FOR_EVER = "ours", 1e6
_OPTIONS = {
    "step-length": DT,
    "lanechange.duration": 3,
    "collision.action": "none",  # our judge sees to that
    "time-to-teleport": -1,
    "ignore-junction-blocker": 15,  # [s] or two cars that wait for each other do so for ever
    "max-depart-delay": 1,
    "ignore-route-errors": "true",
    "no-warnings": "true",
    "no-step-log": "true",
}


class Others(NamedTuple):
    """The other road users at one moment."""

    names: list[str]
    kinds: NDArray[np.int64]
    poses: Floats  # (N, 3) of the centres
    sizes: Floats  # (N, 3)
    speeds: Floats
    lights: list[str]  # "", "brake" or "hazard"

    @property
    def velocities(self) -> Floats:
        headings = self.poses[:, 2]
        return self.speeds[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])

    def near(self, place: Floats, reach: float) -> "Others":
        rows = np.flatnonzero(np.linalg.norm(self.poses[:, :2] - place[:2], axis=1) < reach)
        names, lights = ([column[row] for row in rows] for column in (self.names, self.lights))
        return Others(
            names, self.kinds[rows], self.poses[rows], self.sizes[rows], self.speeds[rows], lights
        )


class Traffic:
    """SUMO runs one simulation in a process, so a new one ends the one before."""

    _running: ClassVar["Traffic | None"] = None

    def __init__(
        self, town: Town, errand: Errand, state: Floats, random: np.random.Generator, density: float
    ) -> None:
        self._town, self._random, self._numbers = town, random, count(1)
        self._sizes: dict[str, tuple[float, ...]] = {}
        self._stopped: set[str] = set()
        self._start_sumo()
        self._lanes = errand.lanes_near(town.lanes, _CARS_WITHIN)
        self._sidewalks = errand.lanes_near(town.sidewalks, _PEOPLE_WITHIN)
        self._footways = {sidewalk.getEdge() for sidewalk in town.sidewalks}
        self._car_count = round(density * _length(self._lanes) / _LANE_FOR_A_CAR)
        self._people_count = round(density * _length(self._sidewalks) / _SIDEWALK_FOR_A_PERSON)
        self._narrowed = {stopped.lane.getEdge() for stopped in errand.stopped_cars}
        libsumo.route.add(_OURS, errand.streets)
        libsumo.vehicle.add(_OURS, _OURS, _OURS)
        for stopped in errand.stopped_cars:
            self._add_stopped_car(stopped.lane, stopped.along)
        self._step_sumo(state)
        self._populate(state, unseen=25.0)
        for _ in range(round(_WARM_UP / DT)):
            self._step_sumo(state)
        self._steps = 0

    def step(self, state: Floats) -> None:
        """Our car has moved to `state`."""
        if Traffic._running is not self:
            raise DrivorError("this episode has been ended by a newer one in the same process")
        self._steps += 1
        if self._steps % 10 == 0:
            self._populate(state, _UNSEEN)
        self._step_sumo(state)

    def others(self) -> Others:
        vehicle, person = libsumo.vehicle, libsumo.person
        cars = [name for name in vehicle.getIDList() if name != _OURS]
        people = list(person.getIDList())
        rows = [
            (*domain.getPosition(name), domain.getAngle(name), domain.getSpeed(name))
            for domain, names in ((vehicle, cars), (person, people))
            for name in names
        ]
        x, y, bearings, speeds = np.reshape(rows, (-1, 4)).T
        sizes = np.reshape([self._sizes[name] for name in cars + people], (-1, 3))
        # SUMO gives the front's place, and degrees clockwise from north.
        headings, back = np.radians(90 - bearings), sizes[:, 0] / 2
        poses = np.column_stack(
            [x - back * np.cos(headings), y - back * np.sin(headings), headings]
        )
        kinds = np.repeat([Kind.VEHICLE, Kind.PERSON], [len(cars), len(people)])
        lights = [*map(self._lights, cars), *("" for _ in people)]
        return Others(cars + people, kinds, poses, sizes, speeds, lights)

    def signals(self) -> dict[str, str]:
        """SUMO's letter for each turn that has a signal: r, y, g, or G if it has priority."""
        lights = libsumo.trafficlight
        return {
            f"{junction}/{index}": letter
            for junction in lights.getIDList()
            for index, letter in enumerate(lights.getRedYellowGreenState(junction))
        }

    def gap(self) -> float:
        """[m] from our bumper to the car ahead."""
        leader = libsumo.vehicle.getLeader(_OURS, 50)
        return leader[1] + libsumo.vehicle.getMinGap(_OURS) if leader else math.inf

    def _start_sumo(self) -> None:
        if Traffic._running:
            Traffic._running = None
            libsumo.close()
        options = _OPTIONS | {"net-file": self._town.file, "seed": self._random.integers(2**31)}
        libsumo.start(["sumo", *as_words(options)])
        Traffic._running = self
        sizes = {name: size for name, (size, _) in _MODELS.items()}
        sizes[_OURS] = VEHICLE.front + VEHICLE.rear, VEHICLE.width, 1.8
        for name, (length, width, _) in sizes.items():
            libsumo.vehicletype.copy("DEFAULT_VEHTYPE", name)
            libsumo.vehicletype.setLength(name, length)
            libsumo.vehicletype.setWidth(name, width)
            libsumo.vehicletype.setImperfection(name, 0.1)
        libsumo.vehicletype.setLength("DEFAULT_PEDTYPE", _PERSON[0])
        lights = libsumo.trafficlight
        for junction in lights.getIDList():  # each is somewhere else in its cycle
            ends = np.cumsum([p.duration for p in lights.getAllProgramLogics(junction)[0].phases])
            moment = self._random.uniform(0, ends[-1])
            phase = int(np.searchsorted(ends, moment))
            lights.setPhase(junction, phase)
            lights.setPhaseDuration(junction, ends[phase] - moment)

    def _step_sumo(self, state: Floats) -> None:
        x, y, heading = to_parent(state[:3], np.array([VEHICLE.front, 0, 0]))
        bearing = (90 - math.degrees(heading)) % 360
        libsumo.vehicle.moveToXY(_OURS, "", 0, x, y, bearing, 1, _FOR_EVER)
        libsumo.simulationStep()
        libsumo.vehicle.setPreviousSpeed(_OURS, state[SPEED], 0.0)

    def _populate(self, state: Floats, unseen: float) -> None:
        for _ in range(self._car_count + len(self._stopped) + 1 - libsumo.vehicle.getIDCount()):
            if place := self._free_place(self._lanes, state, unseen):
                self._add_car(*place)
        for _ in range(self._people_count - libsumo.person.getIDCount()):
            if place := self._free_place(self._sidewalks, state, unseen / 2):
                self._add_person(*place)

    def _free_place(self, lanes: list[Any], car: Floats, unseen: float) -> tuple[Any, float] | None:
        lengths = np.array([lane.getLength() for lane in lanes])
        lane = lanes[self._random.choice(len(lanes), p=lengths / lengths.sum())]
        along = self._random.uniform(0, lane.getLength())
        place = libsumo.simulation.convert2D(lane.getEdge().getID(), along, lane.getIndex())
        return (lane, along) if math.dist(place, car[:2]) > unseen else None

    def _add_car(self, lane: Any, along: float) -> None:
        """It drives wherever chance takes it, and may halt on the way."""
        streets, here = [lane.getEdge()], lane
        while len(streets) < 8 and (
            turns := [t for t in turns_of(here) if t.getDirection() != "t"]
        ):
            here = turns[self._random.integers(len(turns))].getToLane()
            streets.append(here.getEdge())
        model = str(self._random.choice(list(_MODELS), p=[share for _, share in _MODELS.values()]))
        name = self._insert(model, lane, along, streets)
        halt = streets[self._random.integers(len(streets))]
        has_room = halt not in (streets[0], *self._narrowed) and halt.getLength() > 50
        if self._random.random() < 0.25 and has_room:
            kerb = next(each.getIndex() for each in halt.getLanes() if each.allows(CAR))
            where, seconds = self._random.uniform(0.5, 0.8), self._random.uniform(2, 6)
            libsumo.vehicle.setStop(name, halt.getID(), where * halt.getLength(), kerb, seconds)

    def _add_stopped_car(self, lane: Any, along: float) -> None:
        front = along + _MODELS["saloon"][0][0] / 2
        name = self._insert("saloon", lane, front, [lane.getEdge()])
        libsumo.vehicle.setStop(name, lane.getEdge().getID(), front, lane.getIndex(), _FOR_EVER)
        self._stopped.add(name)

    def _insert(self, model: str, lane: Any, front: float, streets: list[Any]) -> str:
        name = f"car {next(self._numbers)}"
        self._sizes[name] = _MODELS[model][0]
        libsumo.route.add(name, [street.getID() for street in streets])
        place = {"departLane": str(lane.getIndex()), "departPos": str(front)}
        libsumo.vehicle.add(name, name, model, **place)
        return name

    def _add_person(self, sidewalk: Any, along: float) -> None:
        name = f"person {next(self._numbers)}"
        self._sizes[name] = _PERSON
        streets = [sidewalk.getEdge()]
        node = streets[0].getToNode() if self._random.random() < 0.5 else streets[0].getFromNode()
        for _ in range(4):
            arms = [*node.getIncoming(), *node.getOutgoing()]
            arms = [a for a in arms if a in self._footways and a not in streets]
            if not arms or len(node.getNeighboringNodes()) < 2:
                break
            streets.append(arm := arms[self._random.integers(len(arms))])
            node = arm.getToNode() if arm.getFromNode() is node else arm.getFromNode()
        libsumo.person.add(name, streets[0].getID(), along)
        end = self._random.uniform(0, streets[-1].getLength())
        libsumo.person.appendWalkingStage(name, [street.getID() for street in streets], end)

    def _lights(self, car: str) -> str:
        if car in self._stopped:
            return "hazard"
        return "brake" if libsumo.vehicle.getSignals(car) & _BRAKE_LIGHTS else ""


def _length(lanes: list[Any]) -> float:
    return sum(lane.getLength() for lane in lanes)

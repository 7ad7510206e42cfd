"""One seeded episode: the road, the traffic, the car, and the judge."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.evaluation.scoring.tracking import STEPS, follow
from drivor_ros.settings.groups import Vehicle
from drivor_ros.sim.layout import SPACING, random_layout
from drivor_ros.sim.traffic import CAR_SIZE, TOWN_SPEED, OtherCars, Traffic
from drivor_ros.world.collisions import collision_scores
from drivor_ros.world.footprints import place_footprints
from drivor_ros.world.motion import ACCELERATION, DT, HEADING, SPEED, STEERING, move
from drivor_ros.world.scene import STOPPED_SPEED, Objects, Scene

VEHICLE = Vehicle()
_EPOCH = 1000 * SECOND
_STANDSTILL_GAP, _REACTION, _BRAKING = 4.0, 1.2, 1.5  # [m], [s], [m/s²] the expert's
_EMERGENCY_BRAKING = 3.0  # [m/s²] without a plan
_SPEED_LAG, _ACCELERATIONS = 0.5, (-6.0, 3.0)  # [s], [m/s²] under a velocity command
_HOLDING = 0.5  # [m/s²] the brake that a command of 0 applies at least


class Failure(NamedTuple):
    kind: str  # collision, off road or too slow
    step: int
    speed: float  # [m/s] the car's
    car: int | None = None  # the other one's number

    def __str__(self) -> str:
        other = "" if self.car is None else f" with car {self.car}"
        return f"{self.kind}{other} at {self.step * DT:.1f} s and {self.speed:.1f} m/s"


class World:
    def __init__(
        self, seed: int, seconds: float, density: float = 1.0, *, rough: bool = False
    ) -> None:
        """A `rough` start is further off course, and more often in a junction."""
        random = np.random.default_rng(seed)
        start = random.uniform(25, 95)
        self.seed, self.steps = seed, round(seconds / DT)
        self.layout = random_layout(random, start + TOWN_SPEED * seconds + 70)
        turns = [j for j in self.layout.junctions if j.last * SPACING < start + 50]
        if rough and turns:
            start = max(random.uniform(turns[-1].first - 16, turns[-1].last) * SPACING, 15)
        self.traffic = Traffic(self.layout, random, round(start / SPACING), density)
        self.step = 0
        self.state = self._starting_state(random)  # as in world.motion
        if rough:
            self._throw_off(random)
        self.states: list[Floats] = [self.state.copy()]
        self.cars: list[OtherCars] = [self.traffic.cars()]
        self.gaps = [self.gap(self.traffic.start)]
        way = np.column_stack([self.traffic.own.points, self.traffic.own.headings])
        self._road = self.layout.road_map.road(self.state[:2], way, reach=math.inf)

    @property
    def stamp(self) -> int:
        return _EPOCH + self.step * nanoseconds(DT)

    @property
    def distance(self) -> float:
        """[m] covered along the route."""
        return self.traffic.own.local_coordinates(self.state)[0] - self.traffic.start

    def gap(self, along: float) -> float:
        """[m] from the bumper of a car at `along` to the car ahead."""
        lead = self.traffic.lead
        return lead.along - along - VEHICLE.front - CAR_SIZE[0] / 2 if lead else math.inf

    def drive_as_expert(self) -> None:
        """It judges by distances alone: the network, with one frame, cannot see speeds either."""
        track, speed = self.traffic.own, self.state[SPEED]
        along = track.local_coordinates(self.state)[0]
        acceleration = np.clip(1.2 * (self._wanted_speed(along, speed) - speed), -4.0, 1.5)
        reach = 3.5 + 0.6 * speed
        dx, dy = track.position(along + reach, 0) - self.state[:2]
        bearing = math.atan2(dy, dx) - self.state[HEADING]
        steering = math.atan(2 * VEHICLE.wheelbase * math.sin(bearing) / math.hypot(dx, dy))
        self.drive_with(float(acceleration), steering)

    def drive_along(self, path: Floats | None, age: float = 0.0) -> None:
        """Follow poses (41, 3) that began `age` seconds ago, with NAVSIM's controller."""
        if path is None:
            move(self.state, -_EMERGENCY_BRAKING, 0.0, VEHICLE.wheelbase)
        else:
            steps = np.arange(STEPS + 1)
            columns = path[:, 0], path[:, 1], np.unwrap(path[:, 2])
            poses = np.column_stack([np.interp(steps + age / DT, steps, c) for c in columns])
            self.state = follow(poses[None], self.state, VEHICLE.wheelbase, steps=1)[0, 1]
        self._advance()

    def drive_by(self, speed: float, yaw_rate: float) -> None:
        """Under a velocity command, as a vehicle's own speed and steering loops would."""
        acceleration = np.clip((speed - self.state[SPEED]) / _SPEED_LAG, *_ACCELERATIONS)
        if speed <= 0:
            acceleration = min(acceleration, -_HOLDING)
        steering = (
            math.atan(VEHICLE.wheelbase * yaw_rate / speed) if speed > 0 else self.state[STEERING]
        )
        self.drive_with(float(acceleration), steering)

    def failure(self) -> Failure | None:
        """The first at-fault collision, by the scorer's rule; or else leaving the road."""
        states, objects = np.array(self.states)[None], self._objects(self.cars)

        def hits(step: int, which: slice = slice(None)) -> bool:
            placed = place_footprints(states[:, : step + 1], VEHICLE, self._road)
            others = Objects._make(column[which] for column in objects)
            return bool(collision_scores(placed, others, self._road)[0] < 1)

        if hits(self.step):
            step = bisect_left(range(self.step), True, key=hits)
            car = next(n for n in range(len(objects.poses)) if hits(step, slice(n, n + 1)))
            return Failure("collision", step, float(states[0, step, SPEED]), car)
        off_road = place_footprints(states, VEHICLE, self._road).off_road
        step = int(off_road.argmax())
        return Failure("off road", step, float(states[0, step, SPEED])) if off_road.any() else None

    def scene(self) -> Scene:
        """The present, for drawing."""
        objects = self._objects(self.cars[-1:])
        return Scene(
            self.state[:3].copy(),
            self.state[SPEED],
            self.state[ACCELERATION],
            None,
            objects,
            self._road,
        )

    def _objects(self, history: list[OtherCars]) -> Objects:
        poses = np.stack([cars.poses for cars in history], axis=1)
        stopped = np.max([cars.speeds for cars in history], axis=0) <= STOPPED_SPEED
        sizes = np.tile(CAR_SIZE[:2], (len(poses), 1))
        return Objects(poses, sizes, static=np.zeros_like(stopped), stopped=stopped)

    def _wanted_speed(self, along: float, speed: float) -> float:
        room = max(self.gap(along) - _STANDSTILL_GAP - _REACTION * speed, 0)
        return min(self.traffic.own.speed_at(along + speed), math.sqrt(2 * _BRAKING * room), room)

    def _starting_state(self, random: np.random.Generator) -> Floats:
        """Off the lane's centre and at any speed, so that recordings show how to recover."""
        track, along = self.traffic.own, self.traffic.start
        offset = random.uniform(-0.9, 0.9)
        heading = track.heading_at(along) + random.uniform(-0.08, 0.08) - 0.04 * offset
        top = min(track.speed_at(along) + 1, math.sqrt(4 * max(self.gap(along) - 4, 0)))
        speed = top * np.clip(random.uniform(-0.2, 1.6), 0, 1)
        curvature = track.heading_at(along + 0.5) - track.heading_at(along - 0.5)
        steering = math.atan(VEHICLE.wheelbase * curvature)
        return np.array([*track.position(along, offset), heading, speed, 0.0, steering])

    def _throw_off(self, random: np.random.Generator) -> None:
        """Into the states that an imperfect driver reaches, and the expert never does."""
        error = np.array([0, random.uniform(-0.9, 0.9), random.uniform(-0.16, 0.16)])
        self.state[:3] = to_parent(self.state[:3], error)
        self.state[SPEED] *= random.uniform(1, 1.2)
        self.state[STEERING] *= random.uniform(0.3, 1.2)

    def drive_with(self, acceleration: float, steering: float) -> None:
        rate = np.clip((steering - self.state[STEERING]) / 0.15, -0.9, 0.9)
        move(self.state, acceleration, float(rate), VEHICLE.wheelbase)
        self._advance()

    def _advance(self) -> None:
        if self.state[SPEED] < 0:  # brakes hold a car; they do not reverse it
            self.state[SPEED] = self.state[ACCELERATION] = 0.0
        self.traffic.step(self.step)
        self.step += 1
        self.states.append(self.state.copy())
        self.cars.append(self.traffic.cars())
        self.gaps.append(self.gap(self.traffic.start + self.distance))

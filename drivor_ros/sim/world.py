"""One seeded episode: the town, its traffic, and our car on its errand."""

from pathlib import Path

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.sim.car import Controls, advance, along_a_path, by_velocity
from drivor_ros.sim.errand import draw_errand
from drivor_ros.sim.expert import Expert
from drivor_ros.sim.judge import Failure, Judge, as_objects
from drivor_ros.sim.temperaments import MIDDLING
from drivor_ros.sim.town import generated_town, town_in
from drivor_ros.sim.traffic import Traffic
from drivor_ros.world.motion import ACCELERATION, DT, SPEED, STEERING
from drivor_ros.world.scene import Scene

_EPOCH = 1000 * SECOND
_AT_THE_GOAL = 1.0  # [m]
_EMERGENCY_BRAKING = 3.0  # [m/s²] without a plan


class World:
    def __init__(
        self, seed: int, seconds: float, density: float = 1.0, town: Path | None = None
    ) -> None:
        """Without a SUMO network as its `town`, the seed makes one."""
        random = np.random.default_rng((seed, 1))
        self.seed, self.steps, self.step = seed, round(seconds / DT), 0
        self.town = town_in(town) if town else generated_town(seed)
        self.errand = draw_errand(self.town, random, with_stopped_cars=density > 0)
        self.expert, self.judge = Expert(self.town, self.errand), Judge(self.town, self.errand)
        error = np.array([0, random.uniform(-0.3, 0.3), random.uniform(-0.04, 0.04)])
        pose = to_parent(self.errand.at(self.errand.start), error)
        self.state = np.array([*pose, 0.0, 0.0, 0.0])  # as in world.motion
        self._traffic = Traffic(self.town, self.errand, self.state, random, density)
        self._last_path: Floats | None = None
        self.states: list[Floats] = []
        self.distances: list[float] = []
        self.gaps: list[float] = []  # [m] to the car ahead
        self._look_around()
        # It is under way already, as far as what lies ahead allows.
        self.state[SPEED] = min(random.uniform(3, 6), max(self.expert_stop() / 4, 0))
        self.states[0][SPEED] = self.state[SPEED]

    @property
    def stamp(self) -> int:
        return _EPOCH + self.step * nanoseconds(DT)

    @property
    def distance(self) -> float:
        """[m] covered along the errand."""
        return self.along - self.errand.start

    @property
    def has_arrived(self) -> bool:
        return self.along > self.errand.goal - _AT_THE_GOAL

    @property
    def is_lost(self) -> bool:
        return self.errand.is_far_from(self.state, self.along)

    @property
    def goes_on(self) -> bool:
        return self.step < self.steps and not self.has_arrived and not self.failure()

    def failure(self) -> Failure | None:
        return self.judge.failure

    def scene(self) -> Scene:
        """The present, for drawing."""
        pose, (speed, acceleration) = self.state[:3].copy(), self.state[[SPEED, ACCELERATION]]
        objects = as_objects(self.others.near(pose, 80))
        return Scene(pose, speed, acceleration, None, objects, self.judge.road)

    def expert_stop(self) -> float:
        """[m] that the expert would go on, if it knew of no goal."""
        return self.expert.stop(self.state, self.along, self.others, self.signals)

    def expert_plan(self, driver: int = MIDDLING) -> Floats:
        stop = min(self.expert_stop(), self.errand.goal - self.along)
        return self.expert.drivers.plan(driver, self.state, self.along, stop)

    def drive_as_expert(self) -> None:
        self.drive_along(self.expert_plan())

    def drive_along(self, path: Floats, age: float = 0.0) -> None:
        """Follow poses (41, 3) that began `age` seconds ago."""
        self._last_path = path
        self.drive_with(along_a_path(self.state, path, age))

    def brake(self) -> None:
        """One step without a plan. It steers along the last path, as `drivor follow` does."""
        steering = self.state[STEERING]
        if self._last_path is not None:
            steering = along_a_path(self.state, self._last_path, 0.0).steering
        self.drive_with(Controls(-_EMERGENCY_BRAKING, steering))

    def drive_by(self, speed: float, yaw_rate: float) -> None:
        self.drive_with(by_velocity(self.state, speed, yaw_rate))

    def drive_with(self, controls: Controls) -> None:
        advance(self.state, controls)
        self.step += 1
        self._traffic.step(self.state)
        self._look_around()

    def _look_around(self) -> None:
        self.along = float(self.errand.along(self.state[None, :2])[0])  # [m] on the errand's line
        self.others, self.signals = self._traffic.others(), self._traffic.signals()
        self.states.append(self.state.copy())
        self.distances.append(self.distance)
        self.gaps.append(self._traffic.gap())
        self.judge.watch(self.step, self.state, self.along, self.others, self.signals)

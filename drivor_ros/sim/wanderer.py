"""A driver with changing moods and lapses, who reaches states that the expert never does."""

import numpy as np

from drivor_ros.sim.car import Controls, along_a_path
from drivor_ros.sim.temperaments import COUNT
from drivor_ros.sim.world import World
from drivor_ros.world.motion import DT

_LAPSES = {"none": 0.45, "swerves": 0.33, "dawdles": 0.08, "rushes": 0.14}  # with their shares


class Wanderer:
    def __init__(self, world: World) -> None:
        self._world, self._random = world, np.random.default_rng((world.seed, 3))
        self._until = 0

    def drive(self) -> None:
        world = self._world
        if world.step >= self._until:
            self._change_mood()
        acceleration, steering = along_a_path(world.state, world.expert_plan(self._driver), 0.0)
        if self._lapse == "swerves":
            steering = self._steering_gain * steering + self._steering_bias
        elif self._lapse == "dawdles":
            acceleration = min(acceleration, -2.5)
        elif self._lapse == "rushes":
            acceleration = min(acceleration + 1.5, 2.0)
        world.drive_with(Controls(acceleration, steering))

    def _change_mood(self) -> None:
        random = self._random
        self._driver = int(random.integers(COUNT))
        self._lapse = random.choice(list(_LAPSES), p=list(_LAPSES.values()))
        self._steering_gain, self._steering_bias = random.uniform(0.3, 1.3), random.normal(0, 0.07)
        seconds = random.uniform(0.5, 1.3 if self._lapse == "swerves" else 3.0)
        self._until = self._world.step + round(seconds / DT)

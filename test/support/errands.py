"""Goals and stop lines along a simulated road, and a link that remembers what it sent."""

import math

import numpy as np

from drivor_ros.bags.types import bag_type
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.sim.car import Controls, along_a_path
from drivor_ros.sim.local_link import LocalLink
from drivor_ros.sim.sensors import FRAME
from drivor_ros.sim.temperaments import MIDDLING
from drivor_ros.world.motion import SPEED

# Seeds of empty towns whose first 100 m have no signal.
OPEN_ROAD = (200_002, 200_021, 200_005, 200_013, 200_025)
RED_LIGHT = 200_001  # its first signal shows red


class RecordingLink(LocalLink):
    def __init__(self, *arguments):
        self.events = []
        super().__init__(*arguments)

    def send(self, role, message):
        self._send([(role, message)])

    def run(self, seconds):
        for _ in range(round(10 * seconds)):
            self.drive(self._sensors.photograph())

    def _send(self, messages):
        messages = list(messages)
        self.events += [(role, message, self._sensors.world.stamp) for role, message in messages]
        super()._send(messages)


def places(world, distances):
    """(N, 3) on the car's lane, so far from its start."""
    return world.errand.at(world.errand.start + np.asarray(distances, float))


def route_to(world, distance, types=bag_type):
    line = places(world, np.linspace(-10, distance, 100))[:, :2]
    return sensors.route(types, world.stamp, FRAME, line)


def stop_lines_at(world, *distances, frame=FRAME, types=bag_type):
    poses = basic.poses(types, np.eye(4), places(world, distances)) if distances else []
    return types("geometry_msgs/msg/PoseArray")(header=basic.header(types, 0, frame), poses=poses)


def drive_heedlessly(world, speed=5.0):
    """On the expert's line, but blind to all else."""
    while world.goes_on:
        plan = world.expert.drivers.plan(MIDDLING, world.state, world.along, math.inf)
        steering = along_a_path(world.state, plan, 0).steering
        world.drive_with(Controls(speed - world.state[SPEED], steering))
    return world

"""Goals and stop lines along a simulated road, and a link that remembers what it sent."""

import numpy as np

from drivor_ros.bags.types import bag_type
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.sim.local_link import LocalLink
from drivor_ros.sim.sensors import FRAME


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
    lane, along = world.traffic.own, world.traffic.start + np.asarray(distances)
    return np.array([[*lane.position(s, 0), lane.heading_at(s)] for s in along]).reshape(-1, 3)


def route_to(world, distance, types=bag_type):
    line = places(world, np.linspace(-10, distance, 100))[:, :2]
    return sensors.route(types, world.stamp, FRAME, line)


def stop_lines_at(world, *distances, frame=FRAME, types=bag_type):
    poses = basic.poses(types, np.eye(4), places(world, distances)) if distances else []
    return types("geometry_msgs/msg/PoseArray")(header=basic.header(types, 0, frame), poses=poses)

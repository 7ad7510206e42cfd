"""A car with sluggish actuators, and a planner that knows its road, around the follower."""

import math
from collections import deque

import numpy as np

from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import flatten, planar, to_local, to_parent
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.following.follower import Follower
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.settings.schema import Settings

STEP, WHEELBASE = 0.02, Settings().vehicle.wheelbase


def road(*pieces):
    """(N, 4): distance, x, y and heading, from pieces of (length, curvature)."""
    curvatures = np.concatenate([np.full(round(length * 10), k) for length, k in pieces])
    headings = np.append(0, np.cumsum(curvatures) / 10)
    steps = np.column_stack([np.cos(headings), np.sin(headings)]) / 10
    return np.column_stack([np.arange(len(headings)) / 10, steps.cumsum(0) - steps[0], headings])


def path_message(poses, t, frame="odom", types=bag_type):
    stamped = types("geometry_msgs/msg/PoseStamped")
    return types("nav_msgs/msg/Path")(
        header=basic.header(types, nanoseconds(t), frame),
        poses=[
            stamped(header=basic.header(types, nanoseconds(t + k / 10), frame), pose=pose)
            for k, pose in enumerate(basic.poses(types, np.eye(4), poses) if len(poses) else [])
        ],
    )


class Rig:
    def __init__(self, way, speed, settings=None, *, lag=0.2, brake_delay=0.3, slope=0.0):
        self.follower = Follower(Settings().updated(settings or {}))
        self.way, self.lag, self.slope = way, lag, slope
        self.pose, self.speed, self.steering = np.zeros(3), speed, 0.0
        self.cruise, self.stop_at = speed, math.inf  # the planner's
        self.ticks, self.drives, self.errors, self.speeds = 0, [], [], []
        self.origin = np.eye(4)  # of the localisation
        self._brakes = deque([0.0] * round(brake_delay / STEP))

    @property
    def t(self):
        return 100 + self.ticks * STEP

    @property
    def now(self):
        return nanoseconds(self.t)

    @property
    def along(self):
        return self._nearest()[0]

    def engage(self):
        self.run(0.3)
        self.follower.engage(self.now)
        self.drives.clear()
        return self

    def run(self, seconds, *, paths=True, odometry=True):
        for _ in range(round(seconds / STEP)):
            if odometry:
                self.follower.add_odometry(self.odometry(), self.now)
            if paths and self.ticks % 5 == 0:
                self.follower.add_path(self.plan(), self.now)
            self.drives.append(drive := self.follower.step(self.now))
            self._move(drive)
            self.errors.append(self._nearest()[1])
            self.speeds.append(self.speed)

    def odometry(self):
        where, turning = self.origin @ planar(*self.pose), (0, 0, self._yaw_rate())
        return sensors.odometry(bag_type, self.now, "odom", where, [self.speed], turning)

    def plan(self):
        """Like the network's, it starts at the car's speed."""
        distances, speed = [self.along], self.speed
        for _ in range(40):
            room = max(self.stop_at - distances[-1], 0)
            braking = speed**2 / (2 * max(room, 1e-3))
            change = -braking if braking > 1.5 else np.clip(2 * (self.cruise - speed), -2, 1.5)
            before, speed = speed, max(speed + change / 10, 0) if room > 0.05 else 0
            distances.append(distances[-1] + min((before + speed) / 20, room))
        poses = np.column_stack([np.interp(distances, self.way[:, 0], c) for c in self.way.T[1:]])
        return path_message(to_parent(flatten(self.origin), poses), self.t)

    def _nearest(self):
        offsets = to_local(self.way[:, 1:], self.pose)
        index = np.argmin(np.hypot(*offsets.T[:2]))
        return self.way[index, 0] + offsets[index, 0], abs(offsets[index, 1])

    def _yaw_rate(self):
        return self.speed * math.tan(self.steering) / WHEELBASE

    def _move(self, drive):
        heading, self.ticks = self.pose[2], self.ticks + 1
        rates = self.speed * math.cos(heading), self.speed * math.sin(heading), self._yaw_rate()
        self.pose += STEP * np.array(rates)
        if drive is None:  # the driver holds the speed
            return
        self.steering += (drive.steering - self.steering) * STEP / max(self.lag, STEP)
        demand = np.clip((drive.speed - self.speed) / 0.5, -7, 3)
        self._brakes.append(min(demand, 0 if drive.speed else -1))  # a speed of 0 means: hold
        acceleration = max(demand, 0) + self._brakes.popleft() - 9.81 * self.slope
        self.speed = max(self.speed + STEP * acceleration, 0)

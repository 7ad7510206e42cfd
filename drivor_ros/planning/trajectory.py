"""A timed line at 0.1 s."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.world.polylines import distances_of, interpolate

STEP = 0.1  # [s]
# [s] between the mean speeds of a candidate's steps, from the car's present speed on. A step's
# mean speed is reached halfway through it, so the first interval is half as long.
SPEED_INTERVALS = POSE_INTERVAL * np.array([0.5] + [1.0] * (POSE_COUNT - 1))
TIMES = np.arange(round(POSE_COUNT * POSE_INTERVAL / STEP) + 1) * STEP
TIME_COUNT = len(TIMES)
AT_REST = 1e-6  # [m/s]
_MOST_STEPS = 200


@dataclass(frozen=True)
class Trajectory:
    """In the rear-axle frame at the capture time. It never reverses."""

    times: Floats  # (41,) [s]; a withdrawal's braking has as many as it takes
    poses: Floats  # (41, 3): x [m], y [m], heading [rad]
    speeds: Floats  # (41,) [m/s]
    accelerations: Floats  # (41,) [m/s²] the speed's rate of change
    yaw_rates: Floats  # (41,) [rad/s]

    @cached_property
    def distances(self) -> Floats:
        """(41,) [m] along the path."""
        return distances_of(self.poses)

    def as_candidate(self) -> Floats:
        """(8, 3) its poses at a candidate's times."""
        every = round(POSE_INTERVAL / STEP)
        return self.poses[every::every]


def brake_along(path: Trajectory, begun: float, now: float, deceleration: float) -> Trajectory:
    """From `now` on, for a car that has braked since `begun`; both are times [s] of `path`.

    It brakes harder where the path would end too soon, and its times start at 0 again.
    """
    start, speed = (float(np.interp(begun, path.times, v)) for v in (path.distances, path.speeds))
    # The path may come to rest and go on later, and braking must not pass that place.
    rests = (path.times >= begun) & (path.speeds <= AT_REST)
    end = path.distances[rests.argmax() if rests.any() else -1]
    deceleration = max(deceleration, speed**2 / (2 * max(end - start, 1e-3)))
    left = max(speed / deceleration - (now - begun), 0.0)  # [s]
    times = np.linspace(0, max(left, STEP), min(math.ceil(left / STEP), _MOST_STEPS) + 2)
    speeds = deceleration * np.maximum(left - times, 0)
    distances = start + (speed**2 - speeds**2) / (2 * deceleration)
    poses = interpolate(path.poses, path.distances, distances)
    accelerations = np.where(speeds > 0, -deceleration, 0.0)
    return Trajectory(times, poses, speeds, accelerations, np.gradient(poses[:, 2], times))

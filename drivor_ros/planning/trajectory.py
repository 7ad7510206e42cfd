"""A timed line at 0.1 s."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.world.polylines import distances_of

STEP = 0.1  # [s]
# [s] between the mean speeds of a candidate's steps, from the car's present speed on. A step's
# mean speed is reached halfway through it, so the first interval is half as long.
SPEED_INTERVALS = POSE_INTERVAL * np.array([0.5] + [1.0] * (POSE_COUNT - 1))
TIMES = np.arange(round(POSE_COUNT * POSE_INTERVAL / STEP) + 1) * STEP
TIME_COUNT = len(TIMES)
AT_REST = 1e-6  # [m/s]


@dataclass(frozen=True)
class Trajectory:
    """In the rear-axle frame at the capture time. It never reverses."""

    times: Floats  # (41,) [s]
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


def brake_along(path: Trajectory, elapsed: float, deceleration: float) -> Trajectory:
    """The same poses, braking from `elapsed` [s] on; harder where the path would end too soon."""
    distances = path.distances
    start, speed = (float(np.interp(elapsed, path.times, v)) for v in (distances, path.speeds))
    deceleration = max(deceleration, speed**2 / (2 * max(distances[-1] - start, 1e-3)))
    squared = speed**2 - 2 * deceleration * np.maximum(distances - start, 0)
    speeds = np.minimum(np.sqrt(np.maximum(squared, 0)), path.speeds)
    ahead = distances >= start
    speeds[ahead] = np.minimum.accumulate(speeds[ahead])
    speeds[-1] = 0.0
    lengths, mean_speeds = np.diff(distances), (speeds[1:] + speeds[:-1]) / 2
    durations = np.where(mean_speeds > 0.05, lengths / np.maximum(mean_speeds, 0.05), STEP)
    durations = np.maximum(durations, STEP / 10)
    accelerations = np.append(np.diff(speeds) / durations, 0.0)
    yaw_rates = path.yaw_rates * speeds / np.maximum(path.speeds, AT_REST)
    times = np.append(0.0, np.cumsum(durations))
    return Trajectory(times, path.poses, speeds, accelerations, yaw_rates)

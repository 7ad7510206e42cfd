"""A smooth trajectory at 0.1 s through a candidate's eight poses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL

STEP = 0.1  # [s]
# [s] between the mean speeds of a candidate's steps, from the car's present speed on. A step's
# mean speed is reached halfway through it, so the first interval is half as long.
SPEED_INTERVALS = POSE_INTERVAL * np.array([0.5] + [1.0] * (POSE_COUNT - 1))
_KNOT_TIMES = np.arange(POSE_COUNT + 1) * POSE_INTERVAL
_TIMES = np.arange(round(_KNOT_TIMES[-1] / STEP) + 1) * STEP
TIME_COUNT = len(_TIMES)
_NOISE_AT_REST = 0.25  # [m] a candidate that dithers within it means to stand
_AT_REST = 1e-6  # [m/s]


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
        steps = np.linalg.norm(np.diff(self.poses[:, :2], axis=0), axis=1)
        return np.append(0.0, np.cumsum(steps))

    def as_candidate(self) -> Floats:
        """(8, 3) its poses at a candidate's times."""
        every = round(POSE_INTERVAL / STEP)
        return self.poses[every::every]


def densify(candidate: Floats, speed: float) -> Trajectory:
    """A cubic spline that leaves the car's pose at its `speed`, and never overshoots a stop."""
    knots = _without_reversing(np.vstack([np.zeros(3), candidate.astype(np.float64)]))  # (9, 3)
    knots[:, 2] = np.unwrap(knots[:, 2])
    chords = np.diff(knots, axis=0) / POSE_INTERVAL
    slopes = _spline_slopes(chords, np.array([speed, 0.0, chords[0, 2]]))
    for axes in slice(0, 2), slice(2, 3):
        slopes[:, axes] = _limit(slopes[:, axes], chords[:, axes])

    spline = CubicHermiteSpline(_KNOT_TIMES, knots, slopes)
    poses, rates, second_rates = (spline(_TIMES, derivative) for derivative in range(3))

    facing = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    velocity = rates[:, :2]
    speeds = np.linalg.norm(velocity, axis=1)
    moving = speeds > _AT_REST
    tangent = np.divide(velocity, speeds[:, None], out=facing, where=moving[:, None])
    accelerations = (second_rates[:, :2] * tangent).sum(axis=1)
    return Trajectory(_TIMES.copy(), poses, speeds, accelerations, rates[:, 2])


def _without_reversing(knots: Floats) -> Floats:
    """A pose that is not ahead of the one before it becomes a wait at that one."""
    held = knots.copy()
    for index in range(1, len(held)):
        x, y, heading = held[index - 1]
        if (held[index, 0] - x) * np.cos(heading) + (held[index, 1] - y) * np.sin(heading) <= 0:
            held[index] = held[index - 1]
    dithers = (held != knots).any() and np.abs(held[:, :2]).max() < _NOISE_AT_REST
    return np.zeros_like(held) if dithers else held


def _spline_slopes(chords: Floats, first: Floats) -> Floats:
    """Knot slopes of the twice differentiable spline whose last piece is a parabola.

    SciPy has no such end. Its others bend a steady acceleration, or swing with the last poses.
    """
    count = len(chords) + 1
    system = 4 * np.eye(count) + np.eye(count, k=1) + np.eye(count, k=-1)
    system[0, :2], system[-1, -2:] = (1, 0), (1, 1)
    sides = np.vstack([first, 3 * (chords[1:] + chords[:-1]), 2 * chords[-1]])
    return np.linalg.solve(system, sides)


def _limit(slopes: Floats, chords: Floats) -> Floats:
    """Hyman's filter: within three times the slower neighbouring chord, and never against one."""
    neighbours = np.stack([np.vstack([chords[:1], chords]), np.vstack([chords, chords[-1:]])])
    bound = 3 * np.linalg.norm(neighbours, axis=-1).min(axis=0)
    scale = np.minimum(1, bound / np.maximum(np.linalg.norm(slopes, axis=1), 1e-12))
    scale[((neighbours * slopes).sum(axis=-1) < 0).any(axis=0)] = 0
    return slopes * scale[:, None]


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
    yaw_rates = path.yaw_rates * speeds / np.maximum(path.speeds, _AT_REST)
    times = np.append(0.0, np.cumsum(durations))
    return Trajectory(times, path.poses, speeds, accelerations, yaw_rates)

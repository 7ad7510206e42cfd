"""A smooth trajectory at 0.1 s through a candidate's eight poses."""

from dataclasses import dataclass

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL

STEP = 0.1  # [s]
_STEPS_PER_POSE = round(POSE_INTERVAL / STEP)
_AT_REST = 1e-6  # [m/s]


@dataclass(frozen=True)
class Trajectory:
    """In the rear-axle frame at the capture time. Speeds are negative when reversing."""

    times: Floats  # (41,) [s]
    poses: Floats  # (41, 3): x [m], y [m], heading [rad]
    speeds: Floats  # (41,) [m/s]
    accelerations: Floats  # (41,) [m/s²] the speed's rate of change
    yaw_rates: Floats  # (41,) [rad/s]

    @property
    def distances(self) -> Floats:
        """(41,) [m] along the path."""
        steps = np.linalg.norm(np.diff(self.poses[:, :2], axis=0), axis=1)
        return np.append(0.0, np.cumsum(steps))


def densify(candidate: Floats, speed: float) -> Trajectory:
    """A cubic spline that leaves the car's pose at its `speed`, and never overshoots a stop."""
    knots = np.vstack([np.zeros(3), candidate.astype(np.float64)])  # (9, 3)
    knots[:, 2] = np.unwrap(knots[:, 2])
    chords = np.diff(knots, axis=0) / POSE_INTERVAL
    slopes = _spline_slopes(chords, np.array([speed, 0.0, chords[0, 2]]))
    for axes in slice(0, 2), slice(2, 3):
        slopes[:, axes] = _limit(slopes[:, axes], chords[:, axes])

    steps = np.arange(POSE_COUNT * _STEPS_PER_POSE + 1)
    piece = np.minimum(steps // _STEPS_PER_POSE, POSE_COUNT - 1)
    t = (steps - piece * _STEPS_PER_POSE)[:, None] * STEP  # [s] within the piece
    start, end, chord = slopes[piece], slopes[piece + 1], chords[piece]
    square = (3 * chord - 2 * start - end) / POSE_INTERVAL
    cube = (start + end - 2 * chord) / POSE_INTERVAL**2
    poses = knots[piece] + t * (start + t * (square + t * cube))
    rates = start + t * (2 * square + 3 * t * cube)
    second_rates = 2 * square + 6 * t * cube

    facing = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    velocity = rates[:, :2]
    speeds = np.copysign(np.linalg.norm(velocity, axis=1), (velocity * facing).sum(axis=1))
    moving = np.abs(speeds) > _AT_REST
    tangent = np.divide(velocity, speeds[:, None], out=facing, where=moving[:, None])
    accelerations = (second_rates[:, :2] * tangent).sum(axis=1)
    return Trajectory(steps * STEP, poses, speeds, accelerations, rates[:, 2])


def _spline_slopes(chords: Floats, first: Floats) -> Floats:
    """Knot slopes of the twice differentiable spline whose last piece is a parabola."""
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
    speed = max(speed, 0.0)
    deceleration = max(deceleration, speed**2 / (2 * max(distances[-1] - start, 1e-3)))
    squared = speed**2 - 2 * deceleration * np.maximum(distances - start, 0)
    speeds = np.minimum(np.sqrt(np.maximum(squared, 0)), np.maximum(path.speeds, 0))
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

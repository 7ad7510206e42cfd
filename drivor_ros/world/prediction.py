"""Where the objects will be in the next few seconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local
from drivor_ros.world.polylines import interpolate

INTERVAL = 0.5  # [s] between predicted poses
HORIZON = 5.5  # [s] a plan's 4 s, and the age that objects may reach
_TIMES = np.arange(round(HORIZON / INTERVAL) + 1) * INTERVAL
_STANDING = 0.3  # [m/s] slower than this is a tracker's noise
_TURNING_SPEED = 2.0  # [m/s] below it, a heading's change says little
_LEAST_YAW_RATE, _MOST_SIDEWAYS = 0.05, 4.0  # [rad/s], [m/s²]
_LEAST_BRAKING = 1.0  # [m/s²]
_TURN_LASTS = 6.0  # [s] the time constant with which a turn fades


class Kind(IntEnum):
    VEHICLE = 0
    PERSON = 1  # on foot or on two wheels, and animals
    STATIC = 2  # such as cones


@dataclass(frozen=True)
class Prediction:
    """An object with several predicted paths has a row for each."""

    names: Sequence[str]
    poses: Floats  # (M, 12, 3) of the centres, at each INTERVAL; headings do not wrap
    sizes: Floats  # (M, 2) length, width
    kinds: NDArray[np.int64]  # (M,)
    are_new: NDArray[np.bool_]  # (M,) seen once and without a velocity, so taken to stand
    are_guessed: NDArray[np.bool_]  # (M,) from their motion, since the message gave no path
    age: float = 0.0  # [s] from their first poses until the capture

    def seen_from(self, pose: Floats, age: float) -> "Prediction":
        return replace(self, poses=to_local(pose, self.poses), age=age)

    @property
    def times(self) -> Floats:
        """[s] of its poses, from the capture."""
        return _TIMES - self.age

    def at(self, time: float) -> Floats:
        """(M, 3) so long [s] after the capture."""
        place = (time + self.age) / INTERVAL
        index = min(max(int(place), 0), len(_TIMES) - 2)
        before, after = self.poses[:, index], self.poses[:, index + 1]
        return before + (place - index) * (after - before)

    @property
    def velocities(self) -> Floats:
        """(M, 2) at the capture."""
        return (self.at(INTERVAL) - self.at(0.0))[:, :2] / INTERVAL


def predict(
    names: Sequence[str],
    poses: Floats,
    sizes: Floats,
    kinds: NDArray[np.int64],
    motions: Floats,
    paths: Mapping[int, Sequence[Floats]],
) -> Prediction:
    """An object follows its `paths` (N, 4), or else keeps its speed or goes on braking.

    `motions` (M, 4) are velocities along x and y, yaw rates and accelerations; NaN if unknown.
    """
    are_new, motions = np.isnan(motions[:, 0]), np.nan_to_num(motions)
    velocities = motions[:, :2] @ (1, 1j)
    speeds = np.abs(velocities)
    velocities[speeds < _STANDING] = 0
    tightest = _MOST_SIDEWAYS / np.maximum(speeds, _TURNING_SPEED)
    is_turning = (kinds == Kind.VEHICLE) & (speeds > _TURNING_SPEED)
    is_turning &= np.abs(motions[:, 2]) > _LEAST_YAW_RATE
    yaw_rates = np.where(is_turning, np.clip(motions[:, 2], -tightest, tightest), 0.0)
    turns = np.outer(yaw_rates, _TURN_LASTS * (1 - np.exp(-_TIMES / _TURN_LASTS)))
    brakes = (kinds == Kind.VEHICLE) & (motions[:, 3] < -_LEAST_BRAKING)
    fading = np.where(brakes, motions[:, 3], 0.0) / np.maximum(speeds, _STANDING)  # [1/s]
    shares = np.maximum(1 + np.outer(fading, _TIMES[1:] - INTERVAL / 2), 0)  # of its speed
    courses = np.exp(0.5j * (turns[:, 1:] + turns[:, :-1]))
    steps = velocities[:, None] * shares * courses * INTERVAL
    moved = np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0)))
    futures = poses[:, None] + np.stack([moved.real, moved.imag, turns], axis=-1)

    owners = [index for index in range(len(names)) if index not in paths]
    given = [_resampled(path) for each in paths.values() for path in each]
    futures = np.concatenate([futures[owners], np.reshape(given, (-1, len(_TIMES), 3))])
    are_guessed = np.arange(len(futures)) < len(owners)
    owners += [index for index, each in paths.items() for _ in each]
    return Prediction(
        [names[index] for index in owners],
        futures,
        sizes[owners],
        kinds[owners],
        are_new[owners],
        are_guessed,
    )


def _resampled(path: Floats) -> Floats:
    """It goes on past its end as it went on its last step."""
    times, poses = path[:, 0], np.column_stack([path[:, 1:3], np.unwrap(path[:, 3])])
    velocity = (poses[-1] - poses[-2]) / (times[-1] - times[-2]) * (1, 1, 0)
    return interpolate(poses, times, _TIMES) + np.outer(np.maximum(_TIMES - times[-1], 0), velocity)

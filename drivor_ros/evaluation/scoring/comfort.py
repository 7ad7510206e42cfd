"""NAVSIM's comfort limits: v1's, and v2's over the recent past and between two plans."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.signal import savgol_filter

from drivor_ros.core.arrays import Floats
from drivor_ros.planning.lines import Body
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.motion import ACCELERATION, DT, HEADING, SPEED, STEERING

_ACCELERATIONS, _SIDEWAYS = (-4.05, 2.40), (-4.89, 4.89)  # [m/s²]
_JERKS, _JERKS_OF_THE_MAGNITUDE = (-4.13, 4.13), (-8.37, 8.37)  # [m/s³]
_YAW_RATES, _YAW_ACCELERATIONS = (-0.95, 0.95), (-1.93, 1.93)  # [rad/s], [rad/s²]


class Ride(NamedTuple):
    """What a passenger feels. Each is (..., steps)."""

    forward: Floats  # [m/s²] at the rear axle
    sideways: Floats
    heading: Floats  # [rad] it does not wrap

    @classmethod
    def of(cls, states: Floats, sideways_now: float) -> "Ride":
        """From tracked states (..., 41, 6). NAVSIM's car feels nothing sideways once it moves."""
        sideways = np.zeros(states.shape[:-1])
        sideways[..., 0] = sideways_now
        return cls(states[..., ACCELERATION], sideways, states[..., HEADING])

    @property
    def magnitude(self) -> Floats:
        return np.hypot(self.forward, self.sideways)


def is_comfortable(states: Floats) -> Floats:
    """By v1: states (N, 41, 6) to 1 or 0."""
    ride, whole = Ride.of(states, 0.0), states.shape[1]
    return _are_within(
        (_filtered(ride.forward, whole, 2), _ACCELERATIONS),
        (_jerk(ride.forward, whole), _JERKS),
        (_jerk(ride.magnitude, whole), _JERKS_OF_THE_MAGNITUDE),
        *_turning(ride.heading),
    )


def history_comfort(states: Floats, sideways_now: float, past: Ride, vehicle: Vehicle) -> Floats:
    """By v2, for the `past` and then each of the tracked states (N, 41, 6): 1 or 0."""
    before = (np.tile(each, (len(states), 1)) for each in past)
    ride = Ride(*map(np.hstack, zip(before, Ride.of(states, sideways_now), strict=True)))
    yaw_rates = states[..., SPEED] * np.tan(states[..., STEERING]) / vehicle.wheelbase
    # As NAVSIM moves an acceleration to the car's centre: both terms go forwards.
    swing = yaw_rates**2 + np.diff(yaw_rates, prepend=0.0) / DT
    swing = np.pad(swing, ((0, 0), (len(past.forward), 0)))
    forward = ride.forward + Body.of(vehicle).axle_behind * swing
    return _are_within(
        (_filtered(forward, 8, 2), _ACCELERATIONS),
        (_filtered(ride.sideways, 8, 2), _SIDEWAYS),
        (_jerk(forward, 15), _JERKS),
        (_jerk(ride.magnitude, 15), _JERKS_OF_THE_MAGNITUDE),
        *_turning(ride.heading),
    )


def extended_comfort(earlier: Ride, later: Ride, steps_apart: int) -> Floats:
    """By v2: 1 where two plans feel alike over the time that they share, else 0."""
    magnitudes = later.magnitude[..., :-steps_apart] - earlier.magnitude[..., steps_apart:]
    headings = later.heading[..., :-steps_apart] - earlier.heading[..., steps_apart:]
    differences = [  # each with the most that its root mean square may be
        (_filtered(magnitudes, 8, 2), 0.7),
        (_jerk(magnitudes, 15), 0.5),
        (_filtered(headings, 5, 2, 1), 0.1),
        (_filtered(headings, 5, 2, 2), 0.1),
    ]
    alike = [np.sqrt(np.square(values).mean(axis=-1)) <= most for values, most in differences]
    return np.all(alike, axis=0).astype(np.float64)


def _turning(heading: Floats) -> list[tuple[Floats, tuple[float, float]]]:
    return [
        (_filtered(heading, 5, 2, 1), _YAW_RATES),
        (_filtered(heading, 5, 3, 2), _YAW_ACCELERATIONS),
    ]


def _jerk(acceleration: Floats, window: int) -> Floats:
    return _filtered(_filtered(acceleration, 8, 2), window, 2, 1)


def _are_within(*bounded: tuple[Floats, tuple[float, float]]) -> Floats:
    inside = [(low < values) & (values < high) for values, (low, high) in bounded]
    return np.all(inside, axis=(0, 2)).astype(np.float64)


def _filtered(signals: Floats, window: int, order: int, derivative: int = 0) -> Floats:
    return signals @ _savitzky_golay(signals.shape[-1], window, order, derivative)


@cache
def _savitzky_golay(length: int, window: int, order: int, derivative: int) -> Floats:
    """As a matrix, which is far quicker to apply."""
    return savgol_filter(np.eye(length), window, order, derivative, DT)

"""NAVSIM's comfort limits."""

import numpy as np
from scipy.signal import savgol_filter

from drivor_ros.core.arrays import Floats
from drivor_ros.evaluation.scoring.tracking import STEPS
from drivor_ros.world.motion import ACCELERATION, DT, HEADING


def _filter(window: int, order: int, derivative: int = 0) -> Floats:
    """As a matrix: `signal @ matrix` filters the signal."""
    return savgol_filter(np.eye(STEPS + 1), window, order, derivative, DT)


_SMOOTH = _filter(41, 2)
_JERK = _filter(8, 2) @ _filter(41, 2, 1)
_YAW_RATE, _YAW_ACCELERATION = _filter(5, 2, 1), _filter(5, 3, 2)


def is_comfortable(states: Floats) -> Floats:
    """States (N, 41, 6) to 1 or 0."""
    acceleration, heading = states[..., ACCELERATION], states[..., HEADING]
    bounded = [
        (acceleration @ _SMOOTH, -4.05, 2.40),  # [m/s²]
        (acceleration @ _JERK, -4.13, 4.13),  # [m/s³]
        (np.abs(acceleration) @ _JERK, -8.37, 8.37),
        (heading @ _YAW_RATE, -0.95, 0.95),  # [rad/s]
        (heading @ _YAW_ACCELERATION, -1.93, 1.93),  # [rad/s²]
    ]
    inside = [(low < values) & (values < high) for values, low, high in bounded]
    return np.all(inside, axis=(0, 2)).astype(np.float64)

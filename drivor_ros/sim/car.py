"""How the simulated car turns a plan or a command into motion."""

import math
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.following.control import Car, wanted_steering
from drivor_ros.following.timed_path import TimedPath
from drivor_ros.planning.trajectory import TIMES
from drivor_ros.settings.schema import Settings
from drivor_ros.world.motion import ACCELERATION, SPEED, STEERING, move

_SETTINGS = Settings()
VEHICLE = _SETTINGS.vehicle
_PREVIEW, _PATH_LAG = 1.0, 1.1  # [s] it aims at the plan's speed so much later, as NAVSIM does
_COMMAND_LAG, _STEERING_LAG = 0.5, 0.15  # [s]
_ACCELERATIONS, _STEERING_RATE = (-6.0, 3.0), 0.9  # [m/s²], [rad/s]
_CREEP, _HOLDING = 0.05, 0.5  # [m/s] wanting less than this, it brakes by at least [m/s²]


class Controls(NamedTuple):
    acceleration: float  # [m/s²]
    steering: float  # [rad]


def yaw_rate_of(state: Floats) -> float:
    return float(state[SPEED] * math.tan(state[STEERING]) / VEHICLE.wheelbase)


def along_a_path(state: Floats, poses: Floats, age: float) -> Controls:
    """It steers as `drivor follow` does."""
    path, car = TimedPath(0, "", TIMES, poses), Car(state[:3], state[SPEED], yaw_rate_of(state))
    acceleration = _towards(path.speed_at(age + _PREVIEW), state, _PATH_LAG)
    return Controls(acceleration, wanted_steering(path, car, _SETTINGS))


def by_velocity(state: Floats, speed: float, yaw_rate: float) -> Controls:
    """As a vehicle's own speed and steering loops would."""
    steering = math.atan(VEHICLE.wheelbase * yaw_rate / speed) if speed > 0 else state[STEERING]
    return Controls(_towards(speed, state, _COMMAND_LAG), steering)


def advance(state: Floats, controls: Controls) -> None:
    """By one step, in place."""
    rate = (controls.steering - state[STEERING]) / _STEERING_LAG
    rate = np.clip(rate, -_STEERING_RATE, _STEERING_RATE)
    move(state, float(controls.acceleration), float(rate), VEHICLE.wheelbase)
    if state[SPEED] < 0:  # brakes hold a car; they do not reverse it
        state[SPEED] = state[ACCELERATION] = 0.0


def _towards(speed: float, state: Floats, lag: float) -> float:
    acceleration = float(np.clip((speed - state[SPEED]) / lag, *_ACCELERATIONS))
    return min(acceleration, -_HOLDING) if speed < _CREEP else acceleration

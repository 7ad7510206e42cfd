"""The speed and the steering that keep the rear axle on a timed path, and the vehicle's limits."""

import math
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.following.timed_path import TimedPath
from drivor_ros.settings.schema import Settings

_CATCH_UP, _MOST_CATCH_UP = 0.5, 1.0  # [1/s] of the distance behind the path's time; [m/s]
_CREEP = 0.02  # [m/s] less is a standstill


class Drive(NamedTuple):
    speed: float  # [m/s]
    steering: float  # [rad] of a front wheel on the centre line; positive is left


class Car(NamedTuple):
    pose: Floats  # (3,) of the rear axle
    speed: float  # [m/s]
    yaw_rate: float  # [rad/s]

    def after(self, seconds: float) -> "Car":
        """If it goes on as it is."""
        distance, turn = self.speed * seconds, self.yaw_rate * seconds
        step = np.array([distance * math.cos(turn / 2), distance * math.sin(turn / 2), turn])
        return self._replace(pose=to_parent(self.pose, step))


def wanted_speed(path: TimedPath, car: Car, elapsed: float, settings: Settings) -> float:
    """`elapsed` [s] since the path's stamp. The vehicle takes a while, so this looks ahead."""
    along, _ = path.locate(car.pose[:2])
    catch_up = min(_CATCH_UP * (path.distance_at(elapsed) - along), _MOST_CATCH_UP)
    speed = path.speed_at(elapsed + settings.follower.speed_delay) + catch_up
    return speed if speed > _CREEP else 0.0


def wanted_steering(path: TimedPath, car: Car, settings: Settings) -> float:
    """Pure pursuit, from where the car will be once the wheels have turned."""
    follower = settings.follower
    pose = car.after(follower.steering_delay).pose
    along, _ = path.locate(pose[:2])
    reach = follower.look_ahead + follower.look_ahead_time * max(car.speed, 0)
    x, y, _ = to_local(pose, np.append(path.point_at(along + reach), 0))
    return math.atan2(2 * settings.vehicle.wheelbase * y, x * x + y * y)


def limited(wanted: Drive, last: Drive, car_speed: float, step: float, settings: Settings) -> Drive:
    """What the vehicle can reach from the `last` command within `step` [s]."""
    limits = settings.follower
    slowest = max(last.speed - limits.max_deceleration * step, 0)
    # A car that is engaged above the top speed comes down to it without a jolt.
    top_speed = max(limits.max_speed, last.speed - limits.braking * step)
    fastest = min(last.speed + limits.max_acceleration * step, top_speed)
    speed = max(min(wanted.speed, fastest), slowest)
    sideways = limits.max_lateral_acceleration * settings.vehicle.wheelbase
    largest = min(limits.max_steering, math.atan2(sideways, car_speed**2))
    turn = min(max(wanted.steering, -largest), largest) - last.steering
    most_turn = limits.max_steering_rate * step
    steering = last.steering + min(max(turn, -most_turn), most_turn)
    return Drive(speed, steering)

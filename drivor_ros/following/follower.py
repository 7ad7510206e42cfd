"""When the car is driven, braked or left alone. It reads no clock: `now` is ROS time [ns]."""

import math
from enum import StrEnum
from typing import Any

from drivor_ros.core.geometry import wrap
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.following.control import Car, Drive, limited, wanted_speed, wanted_steering
from drivor_ros.following.timed_path import TimedPath
from drivor_ros.following.whereabouts import Whereabouts
from drivor_ros.inputs.timeline import refuse_if_ahead
from drivor_ros.settings.schema import Settings

_MAX_HEADING_ERROR = 0.8  # [rad]
_TIME_WENT_BACK = nanoseconds(0.3)
_SHOWS_ITS_STEERING = 1.0  # [m/s] slower, the yaw rate does not


class State(StrEnum):
    DISENGAGED = "disengaged"  # no commands
    FOLLOWING = "following"
    BRAKING = "braking"  # for a fault; it follows again if that passes in time
    HOLDING = "holding"  # at rest after a fault, until it is engaged again


class Follower:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.state = State.DISENGAGED
        self.fault: Problem | None = None  # why it brakes or holds, or cannot be engaged
        self.whereabouts = Whereabouts(settings)
        self._path: TimedPath | None = None  # the last good one, to brake along
        self._path_fault: Problem | None = None  # what has come instead of a newer one
        self._is_ending = False
        self._last = Drive(0.0, 0.0)
        self._now: int | None = None  # of the last step

    def add_odometry(self, message: Any, now: int) -> None:
        origin = self.whereabouts.add(message, now)
        if origin is not None and self._path:
            self._path = self._path.moved(self.whereabouts.frame, origin)
            self._path_fault = Problem(Cause.LOCALISATION_JUMP, "since the path was planned")

    def add_path(self, message: Any, now: int) -> None:
        try:
            path = TimedPath.read(message)
            if self._path and path.stamp < self._path.stamp:  # overtaken by a newer one
                return
            self._check_new(path, now)
        except Refusal as refusal:
            self._path_fault = refusal.problem
        else:
            self._path, self._path_fault = path, None

    def engage(self, now: int) -> None:
        """Raises a `Refusal` without fresh odometry and a fresh path."""
        car = self.whereabouts.car(now)
        if fault := self._fault_of_the_path(car, now):
            raise Refusal.of(fault)
        if self.state == State.DISENGAGED:  # take over from the driver without a jolt
            steering = 0.0
            if car.speed > _SHOWS_ITS_STEERING:
                steering = math.atan(self._settings.vehicle.wheelbase * car.yaw_rate / car.speed)
            self._last = Drive(max(car.speed, 0.0), steering)
        self.state, self.fault = State.FOLLOWING, None

    def disengage(self) -> None:
        self.state = State.DISENGAGED

    def end(self) -> None:
        """Brake to rest, whatever paths come."""
        self._is_ending = True

    def step(self, now: int) -> Drive | None:
        """The command for now; none while disengaged."""
        step = self._advance_to(now)
        car: Car | None = None
        try:
            car = self.whereabouts.car(now)
            fault = self._fault_of_the_path(car, now)
        except Refusal as refusal:
            fault = refusal.problem
        if self.state != State.HOLDING:
            self.fault = fault
        if self.state == State.DISENGAGED:
            return None

        wanted = self._wanted(car, now)
        if self.fault:
            wanted = wanted._replace(speed=min(wanted.speed, self._braked_speed(car, step)))
        # Without odometry the steering is held, whatever the speed allows.
        self._last = limited(wanted, self._last, car.speed if car else 0.0, step, self._settings)
        if self.fault:
            self.state = State.BRAKING if self._last.speed else State.HOLDING
        else:
            self.state = State.FOLLOWING
        return self._last

    def _advance_to(self, now: int) -> float:
        """[s] since the last step."""
        before, self._now = now if self._now is None else self._now, now
        if before - now > _TIME_WENT_BACK:
            self.whereabouts, self._path = Whereabouts(self._settings), None
            self._path_fault = None
        return max(now - before, 0) / SECOND

    def _wanted(self, car: Car | None, now: int) -> Drive:
        if self._path is None:
            return self._last
        elapsed = (now - self._path.stamp) / SECOND
        if car is None:  # the path may have been braking harder than a fault does
            speed = self._path.speed_at(elapsed + self._settings.follower.speed_delay)
            return Drive(speed, self._last.steering)
        steering = wanted_steering(self._path, car, self._settings)
        return Drive(wanted_speed(self._path, car, elapsed, self._settings), steering)

    def _braked_speed(self, car: Car | None, step: float) -> float:
        """Harder than usual where the path would end too soon."""
        speed, braking = self._last.speed, self._settings.follower.braking
        if car and self._path:
            room = self._path.length - self._path.locate(car.pose[:2])[0]
            room -= speed * self._settings.follower.speed_delay
            braking = max(braking, speed**2 / (2 * max(room, 0.1)))
        return speed - braking * step

    def _check_new(self, path: TimedPath, now: int) -> None:
        where = self.whereabouts
        car = where.car(now)
        refuse_if_ahead("the path", path.stamp, now, self._settings.sync.max_future)
        if not where.is_settled or path.stamp < (where.jumped_at or 0):
            raise Refusal(Cause.LOCALISATION_JUMP, "since the path was planned")
        if path.frame != where.frame:
            raise Refusal(Cause.BAD_PATH, f"it is in {path.frame}, and odometry in {where.frame}")
        if problem := self._staleness(path, now) or self._departure(path, car):
            raise Refusal.of(problem)
        if abs(turn := wrap(path.poses[0, 2] - car.pose[2])) > _MAX_HEADING_ERROR:
            raise Refusal(Cause.BAD_PATH, f"it starts {math.degrees(turn):.0f} degrees off the car")

    def _fault_of_the_path(self, car: Car, now: int) -> Problem | None:
        if self._is_ending:
            return Problem(Cause.SHUTDOWN, "the follower brakes to rest first")
        if self._path_fault or self._path is None:
            return self._path_fault or Problem(Cause.NO_PATH, "none has come yet")
        return self._staleness(self._path, now) or self._departure(self._path, car)

    def _staleness(self, path: TimedPath, now: int) -> Problem | None:
        if (age := (now - path.stamp) / SECOND) > self._settings.max_plan_age:
            return Problem(Cause.NO_PATH, f"the last is {age:.2f} s old")
        return None

    def _departure(self, path: TimedPath, car: Car) -> Problem | None:
        if (gap := path.locate(car.pose[:2])[1]) > self._settings.follower.max_deviation:
            return Problem(Cause.BAD_PATH, f"the car is {gap:.1f} m from it")
        return None

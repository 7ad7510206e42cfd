"""Where the follower's car is, from odometry that is checked as for the planner."""

from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import flatten
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.following.control import Car
from drivor_ros.inputs.acceleration import MeasuredAcceleration
from drivor_ros.inputs.ego import LEAST_HISTORY, EgoState, ego_state
from drivor_ros.inputs.odometry import OdometryHistory, read_odometry
from drivor_ros.inputs.timeline import refuse_if_ahead
from drivor_ros.settings.schema import Settings


class Whereabouts:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._history = OdometryHistory(settings.odometry)
        self._no_acceleration = MeasuredAcceleration(settings)
        self._ego: EgoState | None = None  # the latest that passed the checks
        self._stamp = 0  # [ns] of that
        self._correction: Floats = np.eye(4)  # the history's, at that time
        self._refused: Problem | None = None  # since then
        self.jumped_at: int | None = None  # [ns] localisation's latest jump

    @property
    def frame(self) -> str:
        return self._ego.frame if self._ego else ""

    @property
    def child_frame(self) -> str:
        return self._ego.child_frame if self._ego else ""

    @property
    def is_settled(self) -> bool:
        """False just after a jump, while `car` is still in the old coordinates."""
        return self._ego is not None and self._ego.segment == self._history.samples[-1].segment

    def add(self, message: Any, now: int) -> Floats | None:
        """If `car` has changed its coordinates: the old ones' origin (3,) in the new ones."""
        try:
            ego = self._checked(message, now)
        except Refusal as refusal:
            self._refused = refusal.problem
            return None
        if ego is None:
            return None
        origin = None
        if self._ego and self._ego.segment != ego.segment:
            origin = flatten(self._history.correction @ np.linalg.inv(self._correction))
        self._ego, self._stamp, self._refused = ego, stamp_of(message), None
        self._correction = self._history.correction
        return origin

    def car(self, now: int) -> Car:
        """Raises a `Refusal` if the odometry is stale."""
        age = (now - self._stamp) / SECOND
        if self._ego is None or age > self._settings.follower.odometry_timeout:
            detail = f"the last is {age:.2f} s old" if self._ego else "too little has come yet"
            raise Refusal.of(self._refused or Problem(Cause.STALE_ODOMETRY, detail))
        return Car(flatten(self._ego.pose), self._ego.velocity[0], self._ego.yaw_rate).after(age)

    def _checked(self, message: Any, now: int) -> EgoState | None:
        stamp, history = stamp_of(message), self._history
        refuse_if_ahead("odometry", stamp, now, self._settings.sync.max_future)
        sample = read_odometry(message, stamp, self._settings)
        if history.samples and stamp <= history.samples[-1].stamp:
            history.compare(sample)
            return None
        if history.add(sample):
            self.jumped_at = stamp
        if self._settings.checks.two_sources and (problem := history.two_sources.problem(stamp)):
            raise Refusal.of(problem)
        if stamp - history.samples[0].stamp < LEAST_HISTORY:
            return None
        return ego_state(history, stamp, self._settings, self._no_acceleration)

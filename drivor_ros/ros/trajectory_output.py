"""Publishes Autoware's trajectory, where its message package is installed."""

from rclpy.node import Node

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.errors import SettingsError
from drivor_ros.pipeline.results import Decision, Withdrawal
from drivor_ros.ros.messages.autoware import TRAJECTORY_TYPE, braking_message, trajectory_message
from drivor_ros.ros.subscriptions import check_topic
from drivor_ros.ros.types import is_installed, ros_type
from drivor_ros.settings.groups import AutowareSettings
from drivor_ros.settings.schema import Settings

_REPEAT = nanoseconds(0.1)
_HOLDING = nanoseconds(1.0)  # after the braking's end, for a car that trails it


class TrajectoryOutput:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, topic = node, settings.autoware.trajectory_topic
        check_topic(topic, "autoware.trajectory_topic")
        self._publisher = None
        if is_installed(TRAJECTORY_TYPE):
            self._publisher = node.create_publisher(ros_type(TRAJECTORY_TYPE), topic, 10)
        elif topic != AutowareSettings().trajectory_topic:
            raise SettingsError(f"{topic} needs {TRAJECTORY_TYPE}; source Autoware's workspace")
        self._withdrawal: Withdrawal | None = None  # while its braking goes on
        self._sent = self._last_moving = 0  # [ns]
        self.problem: Problem | None = None

    def look_for_rivals(self) -> None:
        """A controller that two planners feed swerves between them, so this one stays silent."""
        if self._publisher is None:
            return
        topic = self._publisher.topic_name
        is_taken = self._node.count_publishers(topic) > 1
        self.problem = Problem(Cause.TRAJECTORY_TAKEN, topic) if is_taken else None

    def publish(self, decision: Decision, settings: Settings) -> None:
        self._withdrawal = None
        if self._is_wanted():
            self._send(trajectory_message(ros_type, decision, settings))

    def withdraw(self, withdrawal: Withdrawal, settings: Settings) -> None:
        self._withdrawal, self._last_moving = withdrawal, withdrawal.stamp
        self._brake(withdrawal, withdrawal.stamp, settings)

    def go_on_braking(self, now: int, settings: Settings) -> None:
        """Until the car is at rest. Then it falls silent, so that Autoware notices the fault."""
        if self._withdrawal is None or 0 <= now - self._sent < _REPEAT:
            return
        if now < self._sent or now - self._last_moving > _HOLDING:
            self._withdrawal = None
        else:
            self._brake(self._withdrawal, now, settings)

    def _brake(self, withdrawal: Withdrawal, now: int, settings: Settings) -> None:
        self._sent = now
        if self._is_wanted():
            self._send(message := braking_message(ros_type, withdrawal, now, settings))
            if message.points[0].longitudinal_velocity_mps:
                self._last_moving = now

    def _is_wanted(self) -> bool:
        is_heard = self._publisher is not None and self._publisher.get_subscription_count() > 0
        return is_heard and self.problem is None

    def _send(self, message: object) -> None:
        assert self._publisher is not None
        self._publisher.publish(message)

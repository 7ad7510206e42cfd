"""The `follower` node, and its process."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import SetBool

from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.status import Status
from drivor_ros.following.follower import Follower, State
from drivor_ros.inputs.channels import ODOMETRY, ODOMETRY_TYPE, Channel
from drivor_ros.ros.diagnostics import Diagnostics
from drivor_ros.ros.messages.drive import (
    ACKERMANN_TYPE,
    TWIST_TYPE,
    ackermann_message,
    twist_message,
)
from drivor_ros.ros.messages.plan import PATH_TYPE
from drivor_ros.ros.overrides import ros_sources
from drivor_ros.ros.parameters import declare
from drivor_ros.ros.session import ros_session, stop_requests
from drivor_ros.ros.subscriptions import Subscriptions
from drivor_ros.ros.types import is_installed, ros_type
from drivor_ros.settings.file import read_config
from drivor_ros.settings.section import entries
from drivor_ros.settings.sources import make_settings

_PERIOD, _DISCOVERY_PERIOD = 0.02, 0.2  # [s]
_USED = ("follower.", "odometry.", "vehicle.wheelbase", "max_plan_age")
_HOLD_BEFORE_EXIT = 0.2  # [s] for which the standstill is repeated before the process ends
_CLOCK_STOPPED = 1.0  # [s]


class FollowerNode(Node):
    def __init__(
        self,
        config: Path | None = None,
        ros_arguments: Sequence[str] = (),
        planner: str | None = None,
        namespace: str | None = None,
    ) -> None:
        """From `config` it takes the settings of `planner`, by default its namespace's."""
        super().__init__(
            "follower", namespace=namespace, automatically_declare_parameters_from_overrides=True
        )
        planner = planner or f"{self.get_namespace().rstrip('/')}/drivor"
        sources = [
            *(read_config(config, planner) if config else []),
            *ros_sources(self, ros_arguments),
        ]
        self._settings = settings = make_settings(sources)
        declare(self, [each for each in entries(settings) if each.name.startswith(_USED)], sources)
        self.follower = Follower(settings)
        self._diagnostics = Diagnostics(self)
        self._twist = self.create_publisher(ros_type(TWIST_TYPE), "~/cmd_vel", 1)
        self._ackermann = None
        if is_installed(ACKERMANN_TYPE):
            self._ackermann = self.create_publisher(ros_type(ACKERMANN_TYPE), "~/drive", 1)
        inputs = [
            Channel(ODOMETRY, settings.odometry.topic, (ODOMETRY_TYPE,)),
            Channel("path", "drivor/path", (PATH_TYPE,)),
        ]
        subscriptions = Subscriptions(self, inputs, self._receive, on_publisher=lambda _: None)
        self.create_service(SetBool, "~/engage", self._engage)
        # Steady, so that commands go on between the ticks of a slow simulated clock.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_PERIOD, self._step, clock=steady)
        self.create_timer(_DISCOVERY_PERIOD, subscriptions.refresh, clock=steady)

    def now(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def _receive(self, role: str, message: Any, age: int) -> None:
        if role == ODOMETRY:
            self.follower.add_odometry(message, self.now())
        else:
            self.follower.add_path(message, self.now())

    def _engage(self, request: Any, response: Any) -> Any:
        try:
            if request.data:
                self.follower.engage(self.now())
            else:
                self.follower.disengage()
        except Refusal as refusal:
            response.success, response.message = False, str(refusal)
        else:
            response.success, response.message = True, self.follower.state.value
            self.get_logger().info("Engaged" if request.data else "Disengaged")
        return response

    def _step(self) -> None:
        now = self.now()
        if (drive := self.follower.step(now)) is not None:
            frame, wheelbase = (
                self.follower.whereabouts.child_frame,
                self._settings.vehicle.wheelbase,
            )
            self._twist.publish(twist_message(ros_type, now, frame, drive, wheelbase))
            if self._ackermann:
                self._ackermann.publish(ackermann_message(ros_type, now, frame, drive))
        self._diagnostics.update(self._status(), list)

    def _status(self) -> Status:
        state, fault = self.follower.state, self.follower.fault
        status = Status("follower", state.capitalize(), values={"state": state})
        if state == State.DISENGAGED:
            status.healthy += f", and not ready. {fault}" if fault else ", and ready"
        elif fault:
            status.problems.append(fault)
        if state == State.HOLDING:
            status.problems.append(Problem(Cause.HOLDING, "the car is at rest"))
        return status


def run_follower(config: Path | None, planner: str | None, ros_arguments: Sequence[str]) -> None:
    with ros_session(ros_arguments):
        node, executor = FollowerNode(config, ros_arguments, planner), SingleThreadedExecutor()
        executor.add_node(node)
        stop = stop_requests()
        while not stop.is_set():
            executor.spin_once()
        _brake_to_rest(node, executor)


def _brake_to_rest(node: FollowerNode, executor: SingleThreadedExecutor) -> None:
    """A launch ends when its planner dies, which must not leave a moving car to itself."""
    node.follower.end()
    seen, seen_at = node.now(), time.monotonic()
    while node.follower.state in (State.FOLLOWING, State.BRAKING):
        executor.spin_once()
        if node.now() != seen:
            seen, seen_at = node.now(), time.monotonic()
        elif time.monotonic() - seen_at > _CLOCK_STOPPED:  # the simulator has ended too
            return
    deadline = time.monotonic() + _HOLD_BEFORE_EXIT
    while node.follower.state == State.HOLDING and time.monotonic() < deadline:
        executor.spin_once()

"""The simulator as a ROS node. It owns /clock, and waits for each frame's answer."""

import logging
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from std_srvs.srv import SetBool

from drivor_ros.bags.writer import DEFAULT_TOPICS
from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.geometry import planar_pose
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.errors import DrivorError
from drivor_ros.inputs import channels
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.messages import basic
from drivor_ros.ros.messages.drive import TWIST_TYPE
from drivor_ros.ros.messages.plan import PATH_TYPE, PLAN_TYPE, read_plan
from drivor_ros.ros.remote import RemoteNode
from drivor_ros.ros.session import ros_node, stay_on_localhost
from drivor_ros.ros.types import is_installed, ros_type
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.results import Episode
from drivor_ros.sim.sensors import WITH_OBJECTS, Published, Sensors
from drivor_ros.sim.trial import Trial
from drivor_ros.world.motion import DT

NAMESPACE = "/demo"
IN_NAMESPACE = ("--ros-args", "-r", f"__ns:={NAMESPACE}")
_START_TIMEOUT, _FRAME_TIMEOUT = 180.0, 30.0  # [s]
_PLANNER_PATIENCE = 2.0  # [s] then it counts as dead
_COMMAND_TIMEOUT = SECOND // 2
_NOT_SIMULATED = ("tf", "command", "acceleration", "stop_lines", "goal")


class RosLink:
    """Like `LocalLink`, with the planning node at the other end of the topics."""

    def __init__(self, node: Node, rig: Mapping[str, Camera]) -> None:
        self.remote = RemoteNode(node, f"{NAMESPACE}/drivor", _START_TIMEOUT)
        self._latest: dict[str, Any] = {}
        self._due = 0.0  # [s] steady time of the next frame
        self.round_trips: list[float] = []  # [s] from the images to their path
        answers = {
            "ack": "diagnostic_msgs/msg/DiagnosticArray",
            "path": PATH_TYPE,
            "plan": PLAN_TYPE,
        }
        self._answers = [topic for topic, kind in answers.items() if is_installed(kind)]
        for topic in self._answers:
            keep = partial(self._keep, topic)
            node.create_subscription(ros_type(answers[topic]), f"drivor/{topic}", keep, 10)
        self._clock = node.create_publisher(ros_type("rosgraph_msgs/msg/Clock"), "/clock", 1)
        latched = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publishers = {
            channel.role: node.create_publisher(
                ros_type(channel.types[0]),
                DEFAULT_TOPICS[channel.role][1:],
                10 if channel.required else latched,
            )
            for channel in channels.channels(Settings().updated(WITH_OBJECTS), list(rig))
            if channel.role not in _NOT_SIMULATED and is_installed(channel.types[0])
        }

        def heard() -> bool:
            roles = (*self.remote.cameras, channels.ODOMETRY, "route")
            return len(roles) > 2 and all(
                self._publishers[r].get_subscription_count() for r in roles
            )

        if not self.remote.wait(heard, _START_TIMEOUT):
            raise DrivorError(f"{self.remote.name} does not listen on the default topics")

    def start(self, sensors: Sensors) -> None:
        self._sensors, self._latest = sensors, {}
        for _ in range(5):  # the node listens best-effort, and must not miss a leap
            self._show_time()
            self.remote.pause(0.05)
        self._publish([sensors.map(ros_type)])
        self._publish(sensors.start(ros_type, with_tf="tf_static" in self._publishers))
        self.remote.pause(0.3)

    def drive(self, images: Mapping[str, Image]) -> Plan | None:
        world, sent = self._sensors.world, self._send_frame(images)
        if not self.remote.wait(lambda: self._has("ack"), _FRAME_TIMEOUT):
            raise DrivorError(f"{self.remote.name} has stopped answering")
        plan = self._plan_of_this_frame(sent)
        if (path := self._latest.get("path")) and path.poses:
            poses = np.array([planar_pose(stamped.pose) for stamped in path.poses])
            world.drive_along(poses, (world.stamp - stamp_of(path)) / SECOND)
        else:
            world.brake()
        return plan

    def set_style(self, style: str) -> None:
        self.remote.set({"style": style})

    def _send_frame(self, images: Mapping[str, Image]) -> float:
        """Returns the steady time [s] at which it went out."""
        self.remote.pause(self._due - time.monotonic())  # no faster than real time
        sensors, sent = self._sensors, time.monotonic()
        self._due = max(self._due + DT, sent)
        self._show_time()
        self._publish([sensors.odometry(ros_type)])
        if "objects" in self._publishers:
            self._publish([sensors.objects(ros_type), sensors.signals(ros_type)])
        self._publish(sensors.cameras(ros_type, images, jpeg=False))
        return sent

    def _plan_of_this_frame(self, sent: float) -> Plan | None:
        if self._latest["ack"].status[0].name == "planned":
            self.remote.wait(lambda: all(map(self._has, self._answers)), 1.0)
            self.round_trips.append(time.monotonic() - sent)
        return read_plan(self._latest["plan"]) if self._has("plan") else None

    def _keep(self, topic: str, message: Any) -> None:
        self._latest[topic] = message

    def _has(self, topic: str) -> bool:
        return topic in self._latest and stamp_of(self._latest[topic]) == self._sensors.world.stamp

    def _show_time(self) -> None:
        now = basic.time(ros_type, self._sensors.world.stamp)
        self._clock.publish(ros_type("rosgraph_msgs/msg/Clock")(clock=now))

    def _publish(self, messages: Iterable[Published]) -> None:
        for role, message in messages:
            self._publishers[role].publish(message)


class CommandLink(RosLink):
    """The car obeys a controller's velocity commands, and goes on when the planner dies."""

    def __init__(self, node: Node, rig: Mapping[str, Camera]) -> None:
        super().__init__(node, rig)
        self._planner_answers, self._is_engaging = True, False
        self._engage = node.create_client(SetBool, "follower/engage")
        node.create_subscription(
            ros_type(TWIST_TYPE), "follower/cmd_vel", self._keep_command, qos_profile_sensor_data
        )

    def engage(self) -> None:
        """Has `drivor follow` take the wheel as soon as it has a path."""
        if not self.remote.wait(self._engage.service_is_ready, _START_TIMEOUT):
            raise DrivorError("the follower has not started")
        self._is_engaging = True

    def drive(self, images: Mapping[str, Image]) -> Plan | None:
        world, sent = self._sensors.world, self._send_frame(images)
        patience = _PLANNER_PATIENCE if self._planner_answers else DT / 2
        self._planner_answers = self.remote.wait(lambda: self._has("ack"), patience)
        plan = self._plan_of_this_frame(sent) if self._planner_answers else None
        if self._is_engaging:
            answer = self._engage.call_async(SetBool.Request(data=True))
            self._is_engaging = not (self.remote.wait(answer.done, 1.0) and answer.result().success)
        before = self._latest.get("command")
        self.remote.wait(lambda: self._latest.get("command") is not before, DT / 2)
        command, heard_at = self._latest.get("command", (None, 0))
        if command is None or world.stamp - heard_at > _COMMAND_TIMEOUT:
            world.brake()
        else:
            world.drive_by(command.twist.linear.x, command.twist.angular.z)
        return plan

    def _keep_command(self, message: Any) -> None:
        if math.isfinite(message.twist.linear.x + message.twist.angular.z):
            self._latest["command"] = message, self._sensors.world.stamp


def run_sim_node(
    seeds: range,
    trial: Trial,
    arguments: Sequence[str],
    *,
    by_commands: bool,
) -> None:
    stay_on_localhost()
    with suppress(KeyboardInterrupt), ros_node("sim", [*IN_NAMESPACE, *arguments]) as node:
        link = CommandLink(node, trial.rig) if by_commands else RosLink(node, trial.rig)
        if not is_installed(channels.TF_TYPES[0]):
            logging.getLogger(__name__).warning(
                "without tf2_msgs the cameras' mountings cannot be sent, so the planner needs "
                "`rig.as_trained` or `cameras.*.rpy_degrees`"
            )
        for seed in seeds:
            episode = Episode(seed, trial)
            link.start(sensors := Sensors(episode.world, trial.rig))
            while episode.world.goes_on:
                link.drive(sensors.photograph())
            result = episode.result()
            logging.getLogger(__name__).info(
                "seed %d: %s, %.0f m", seed, result["outcome"], result["distance"]
            )

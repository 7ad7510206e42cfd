"""Publishes a plan, or its withdrawal, in each of the forms that users read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.problems import Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.channels import IMAGE_TYPES
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.supervisor import Planned
from drivor_ros.planning.trajectory import brake_along
from drivor_ros.ros.messages.autoware import TRAJECTORY_TYPE, trajectory_message
from drivor_ros.ros.messages.basic import header
from drivor_ros.ros.messages.markers import MARKERS_TYPE, cleared_markers, markers_message
from drivor_ros.ros.messages.plan import (
    PATH_TYPE,
    PLAN_TYPE,
    path_message,
    plan_message,
    withdrawn_path,
    withdrawn_plan,
)
from drivor_ros.ros.messages.sensors import encode_jpeg, jpeg_image
from drivor_ros.ros.pictures import camera_view
from drivor_ros.ros.types import is_installed, ros_type
from drivor_ros.ros.worker import Worker
from drivor_ros.settings.schema import Settings

PLANNED = "planned"


@dataclass(frozen=True)
class Seen:
    """What the network was shown."""

    stamp: int
    images: Mapping[str, Image]


class Outputs:
    def __init__(self, node: Node, engine: Engine) -> None:
        def publisher(kind: str, topic: str, depth: int = 10) -> Any:
            return (
                node.create_publisher(ros_type(kind), topic, depth) if is_installed(kind) else None
            )

        self._logger = node.get_logger()
        self._engine, self._checkpoint = engine, engine.checkpoint
        self._path = publisher(PATH_TYPE, "~/path")
        self._plan = publisher(PLAN_TYPE, "~/plan")
        self._trajectory = publisher(TRAJECTORY_TYPE, "~/trajectory")
        self._markers = publisher(MARKERS_TYPE, "~/markers", 2)
        self._view = publisher(IMAGE_TYPES[1], "~/view/compressed", 2)
        self._ack = node.create_publisher(DiagnosticArray, "~/ack", 100)
        self._last: Planned | None = None
        # Drawing has threads of its own, so that it never holds up a path.
        self._painters: dict[Any, Worker[Any]] = {
            self._markers: Worker("markers", lambda job: self._paint(self._markers, job)),
            self._view: Worker("view", lambda job: self._paint(self._view, job)),
        }

    def publish_path(self, planned: Planned, settings: Settings) -> None:
        self._path.publish(path_message(ros_type, planned))
        self._last = planned
        if _wanted(self._trajectory):
            ego, stamp = planned.capture.ego, planned.capture.stamp
            placement = ego.pose, stamp, ego.frame, settings.vehicle.wheelbase
            self._trajectory.publish(
                trajectory_message(ros_type, planned.plan.trajectory, *placement)
            )

    def publish_details(
        self, planned: Planned, timings: Mapping[str, float], settings: Settings
    ) -> None:
        if _wanted(self._plan):
            checkpoint = self._checkpoint.name, self._checkpoint.sha256
            self._plan.publish(plan_message(ros_type, planned, timings, checkpoint))
        self._draw(self._markers, lambda: markers_message(ros_type, planned, settings))

    def withdraw(
        self, reason: Problem, now: int, frame: str, correction: Floats, settings: Settings
    ) -> None:
        """`frame` and `correction` are the odometry's at present."""
        if (last := self._last) is None:
            return
        self._path.publish(withdrawn_path(ros_type, now, frame))
        if self._trajectory:
            elapsed = (now - last.capture.stamp) / SECOND
            braking = brake_along(last.plan.trajectory, elapsed, settings.autoware.braking)
            # After a localisation jump, the same stretch of road has other coordinates.
            origin = correction @ np.linalg.inv(last.capture.correction) @ last.capture.ego.pose
            placement = origin, now, frame, settings.vehicle.wheelbase
            self._trajectory.publish(trajectory_message(ros_type, braking, *placement))
        if self._plan:
            self._plan.publish(withdrawn_plan(ros_type, now, frame, reason))
        self._draw(self._markers, lambda: cleared_markers(ros_type, last, now))

    def show(self, seen: Seen, planned: Planned | None, settings: Settings) -> None:
        def view() -> Any:
            rig, size = self._checkpoint.rig, self._checkpoint.network.architecture.image_size
            plan = planned.plan if planned else None
            heat = self._engine.attention(seen.images) if settings.view.attention else None
            picture = camera_view(seen.images, rig, size, plan, settings.vehicle.width, heat)
            return jpeg_image(ros_type, seen.stamp, "", encode_jpeg(picture))

        self._draw(self._view, view)

    def acknowledge(self, stamp: int, problem: Problem | None) -> None:
        status = DiagnosticStatus(name=PLANNED)
        if problem:
            level = bytes([problem.cause.severity])
            status = DiagnosticStatus(level=level, name=problem.cause.title, message=str(problem))
        self._ack.publish(DiagnosticArray(header=header(ros_type, stamp, ""), status=[status]))

    def close(self) -> None:
        for painter in self._painters.values():
            painter.stop(timeout=1.0)

    def _draw(self, publisher: Any, build: Any) -> None:
        if _wanted(publisher):
            self._painters[publisher].submit([build])

    def _paint(self, publisher: Any, build: Any) -> None:
        try:
            publisher.publish(build())
        except Exception as error:  # a picture is never worth the thread
            self._logger.error(f"cannot draw {publisher.topic_name}: {error!r}")


def _wanted(publisher: Any) -> bool:
    return publisher is not None and publisher.get_subscription_count() > 0

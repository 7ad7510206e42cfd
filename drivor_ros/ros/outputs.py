"""Publishes a plan, or its withdrawal, in each of the forms that users read."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from drivor_ros.inputs.channels import COMPRESSED_TYPE
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.results import Decision, Job, Withdrawal
from drivor_ros.ros.messages.basic import header
from drivor_ros.ros.messages.markers import MARKERS_TYPE, cleared_markers, markers_message
from drivor_ros.ros.messages.plan import (
    PATH_TYPE,
    PLAN_TYPE,
    blank_path,
    plan_message,
    set_path,
    withdrawn_path,
    withdrawn_plan,
)
from drivor_ros.ros.messages.sensors import encode_jpeg, jpeg_image, route
from drivor_ros.ros.pictures import camera_view
from drivor_ros.ros.trajectory_output import TrajectoryOutput
from drivor_ros.ros.types import is_installed, ros_type
from drivor_ros.ros.worker import Worker
from drivor_ros.settings.schema import Settings
from drivor_ros.world.route import Route

PLANNED = "planned"
_REST = 9  # a painter rests so many times as long as its picture took
_LONGEST_REST = 0.4  # [s]


class Outputs:
    def __init__(self, node: Node, engine: Engine, settings: Settings) -> None:
        def publisher(kind: str, topic: str, depth: int = 10) -> Any:
            return (
                node.create_publisher(ros_type(kind), topic, depth) if is_installed(kind) else None
            )

        self._logger = node.get_logger()
        self._engine, self._checkpoint = engine, engine.checkpoint
        self._path = publisher(PATH_TYPE, "~/path")
        self._path_message = blank_path(ros_type)
        self._plan = publisher(PLAN_TYPE, "~/plan")
        self.trajectory = TrajectoryOutput(node, settings)
        self._markers = publisher(MARKERS_TYPE, "~/markers", 2)
        self._view = publisher(COMPRESSED_TYPE, "~/view/compressed", 2)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._route = node.create_publisher(ros_type(PATH_TYPE), "~/route", latched)
        self._route_in_use: Route | None = None
        self._ack = node.create_publisher(DiagnosticArray, "~/ack", 100)
        # Drawing has threads of its own, so that it never holds up a path.
        self._painters: dict[Any, Worker[Any]] = {
            self._markers: Worker("markers", partial(self._paint, self._markers)),
            self._view: Worker("view", partial(self._paint, self._view)),
            self._route: Worker("route", partial(self._paint, self._route)),
        }

    def publish_path(self, decision: Decision, settings: Settings) -> None:
        if decision.withheld:
            return
        self._path.publish(set_path(self._path_message, decision))
        self.trajectory.publish(decision, settings)

    def publish_route(self, decision: Decision) -> None:
        """When it changes. An empty path says that there is none any more."""
        capture, placed = decision.capture, decision.capture.route
        if (in_use := placed.route if placed else None) is self._route_in_use:
            return
        self._route_in_use = in_use

        def message() -> Any:
            if placed is None:
                return withdrawn_path(ros_type, capture.stamp, capture.ego.frame)
            return route(ros_type, capture.stamp, placed.frame, placed.route.points, placed.height)

        self._painters[self._route].submit([message])

    def publish_details(
        self, decision: Decision, timings: Mapping[str, float], settings: Settings
    ) -> None:
        if _wanted(self._plan):
            name, sha256 = self._checkpoint.name, self._checkpoint.sha256
            self._plan.publish(plan_message(ros_type, decision, timings, name, sha256))
        self._draw(self._markers, partial(markers_message, ros_type, decision, settings))

    def withdraw(self, withdrawal: Withdrawal, settings: Settings) -> None:
        last, stamp = withdrawal.last, withdrawal.stamp
        if not last.withheld:
            self._path.publish(withdrawn_path(ros_type, stamp, withdrawal.frame))
            self.trajectory.withdraw(withdrawal, settings)
        if self._plan:
            reason = str(withdrawal.reason)
            self._plan.publish(withdrawn_plan(ros_type, withdrawal.stamp, withdrawal.frame, reason))
        self._draw(self._markers, partial(cleared_markers, ros_type, last, stamp))

    def show(self, job: Job, decision: Decision | None, settings: Settings) -> None:
        """What the network was shown, if the job got that far."""
        if job.observation is None:
            return
        images, info = job.observation.images, self._checkpoint.info
        plan, remarks = None, {"front": "no plan"}
        if decision:
            plan = decision.plan
            remarks = (
                {"front": f"{decision.withheld.cause.title}, so not driven"}
                if decision.withheld
                else {}
            )

        def view() -> Any:
            heat = self._engine.attention(images) if settings.view.attention else None
            width = settings.vehicle.width
            picture = camera_view(images, info.rig, info.image_size, plan, width, heat, remarks)
            return jpeg_image(ros_type, job.stamp, "", encode_jpeg(picture))

        self._draw(self._view, view)

    def acknowledge(self, job: Job) -> None:
        status = DiagnosticStatus(name=PLANNED)
        if problem := job.decision.withheld if job.decision else job.problem:
            level = bytes([problem.cause.severity])
            status = DiagnosticStatus(level=level, name=problem.cause.title, message=str(problem))
        stamped = header(ros_type, job.stamp, "")
        self._ack.publish(DiagnosticArray(header=stamped, status=[status]))

    def close(self) -> None:
        for painter in self._painters.values():
            painter.stop(timeout=1.0)

    def _draw(self, publisher: Any, build: Callable[[], Any]) -> None:
        if _wanted(publisher):
            self._painters[publisher].submit([build])

    def _paint(self, publisher: Any, build: Callable[[], Any]) -> None:
        began = time.monotonic()
        try:
            publisher.publish(build())
        except Exception as error:  # a picture is never worth the thread
            self._logger.error(f"cannot draw {publisher.topic_name}: {error!r}")
        # On a slow or busy machine, pictures are left out so that plans are not.
        time.sleep(min(_REST * (time.monotonic() - began), _LONGEST_REST))


def _wanted(publisher: Any) -> bool:
    return publisher is not None and publisher.get_subscription_count() > 0

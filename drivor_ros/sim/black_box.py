"""Keeps an episode as it happens, and saves it if it fails: a bag, a report and a video."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS, write_bag
from drivor_ros.core.arrays import Image
from drivor_ros.inputs.channels import COMPRESSED_TYPE, RAW_TYPE
from drivor_ros.inputs.images import read_message
from drivor_ros.pipeline.results import Decision, Publication
from drivor_ros.pipeline.status import why_slowed
from drivor_ros.ros.messages.markers import cleared_markers, markers_message
from drivor_ros.ros.messages.plan import path_message, withdrawn_path
from drivor_ros.ros.messages.sensors import transforms
from drivor_ros.settings.file import write_config
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.record import TAIL
from drivor_ros.sim.sensors import Published, Sensors
from drivor_ros.sim.video import mark_failure, picture, write_video
from drivor_ros.world.motion import DT
from drivor_ros.world.scene import Scene

_STILL = 20  # frames for which the video ends on the failure


class _Moment(NamedTuple):
    images: Mapping[str, Image]
    scene: Scene
    decision: Decision | None


class BlackBox:
    def __init__(self, sensors: Sensors, settings: Settings) -> None:
        self._sensors, self._settings = sensors, settings
        self._messages: list[tuple[str, int, Any]] = []  # topic, time [ns], message
        self._moments: list[_Moment] = []

    def hear(self, published: Published) -> None:
        role, message = published
        self._messages.append((DEFAULT_TOPICS[role], self._sensors.world.stamp, message))
        if role == "odometry" and not self._settings.objects.topic:
            self.hear(self._sensors.detections(bag_type))  # for the report's scores alone

    def see(self, images: Mapping[str, Image], scene: Scene, decision: Decision | None) -> None:
        self._moments.append(_Moment(images, scene, decision))

    def save(self, folder: Path, published: Sequence[Publication], failure: str) -> None:
        """A folder that an interrupted run has left whole is kept."""
        from drivor_ros.evaluation.run import evaluate  # which draws plots
        from drivor_ros.evaluation.truth.window import Window

        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
                (whole := Path(scratch, folder.name)).mkdir()
                self._write_video(whole / "drive.mp4", failure)
                self._write_bag(whole / "bag", published)
                write_config(whole / "drivor.yaml", self._settings.to_store(), failure)
                whole.rename(folder)
        evaluate([folder / "bag"], folder / "evaluation", self._settings, Window())

    def _write_video(self, path: Path, failure: str) -> None:
        incident = self._sensors.world.failure()
        moments = self._moments[: incident.step + 1] if incident else self._moments
        with write_video(path) as film:
            for step, (images, scene, decision) in enumerate(moments):
                plan = decision.plan if decision else None
                frame = picture(images, self._sensors.rig, scene, plan, _caption(step, decision))
                film(frame)
            mark_failure(frame, failure)
            for _ in range(_STILL):
                film(frame)

    def _write_bag(self, path: Path, published: Sequence[Publication]) -> None:
        sensors = self._sensors
        for _ in range(round(TAIL / DT)):  # so that the last frames have a future to be scored by
            self.hear(sensors.odometry(bag_type))
            if self._settings.objects.topic:
                self.hear(sensors.objects(bag_type))
                self.hear(sensors.signals(bag_type))
            sensors.world.brake()
        outputs = [message for each in published for message in self._outputs(each)]
        with write_bag(path) as write:
            for topic, time, message in sorted(self._messages + outputs, key=lambda each: each[1]):
                write(topic, time, _as_png(message) if message.__msgtype__ == RAW_TYPE else message)

    def _outputs(self, each: Publication) -> list[tuple[str, int, Any]]:
        if not isinstance(each, Decision):
            return [
                ("/drivor/path", each.stamp, withdrawn_path(bag_type, each.stamp, each.frame)),
                ("/drivor/markers", each.stamp, cleared_markers(bag_type, each.last, each.stamp)),
            ]
        stamp, ego = each.capture.stamp, each.capture.ego
        return [
            ("/tf", stamp, transforms(bag_type, stamp, ego.frame, {ego.child_frame: ego.pose})),
            ("/drivor/path", stamp, path_message(bag_type, each)),
            ("/drivor/markers", stamp, markers_message(bag_type, each, self._settings)),
        ]


def _as_png(raw: Any) -> Any:
    """Smaller, and unlike JPEG it gives the network the very same pixels."""
    _, png = cv2.imencode(".png", cv2.cvtColor(read_message(raw).to_rgb(), cv2.COLOR_RGB2BGR))
    return bag_type(COMPRESSED_TYPE)(header=raw.header, format="png", data=png.tobytes())


def _caption(step: int, decision: Decision | None) -> str:
    if decision is None:
        return f"{step * DT:.1f} s | no plan"
    plan = decision.plan
    parts = [
        f"{step * DT:.1f} s",
        f"go {decision.capture.command}",
        f"chosen by {plan.selected_by}",
    ]
    if plan.slowing:
        parts.append(f"slowed by the {why_slowed(plan)}")
    return " | ".join(parts)

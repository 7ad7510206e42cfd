"""Builds the scene around each frame of a bag: the way driven, the objects and the map."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import flatten, to_parent
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import frame_of, stamp_of
from drivor_ros.errors import InputError
from drivor_ros.evaluation.scoring.epdms import Extras
from drivor_ros.evaluation.truth.driven import DrivenPath, Stretch
from drivor_ros.evaluation.truth.signals import SignalLog
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.channels import ODOMETRY
from drivor_ros.inputs.collector import Collector
from drivor_ros.inputs.object_feed import to_odometry
from drivor_ros.inputs.objects import read_objects
from drivor_ros.pipeline.results import Job
from drivor_ros.world.polygons import in_any
from drivor_ros.world.road_map import RoadMap
from drivor_ros.world.scene import Road, Scene
from drivor_ros.world.tracks import Tracks

FUTURE_TIMES = np.arange(1, 11) * 0.5  # [s]
_NEAR_THE_MAP = 10.0  # [m] further from it, nothing is scored against the map


@dataclass
class Frame:
    """One front frame of a bag, with what happened next."""

    number: int  # among those in the window
    time: float  # [s] from the bag's first frame; it goes on through a loop
    job: Job
    stretch: Stretch | None = None
    to_map: Floats | None = None  # (3,) the odometry's frame as a pose on the map
    future: Floats | None = None  # (10, 3) at FUTURE_TIMES, in the car's frame; NaN where unknown
    scene: Scene | None = None
    extras: Extras = field(default_factory=Extras)
    cameras: bytes = b""  # a JPEG of them, to show
    cut_short: Scene | None = None  # with the objects as far as known, if the scene has none


class SceneBuilder:
    """It reads the odometry and transforms that the pipeline's `collector` has been given."""

    def __init__(
        self,
        collector: Collector,
        driven: DrivenPath,
        road_map: RoadMap | None,
        *,
        has_objects: bool,
    ) -> None:
        self._collector = collector
        self._driven, self.road_map, self._has_objects = driven, road_map, has_objects
        self._unlinked_objects: Problem | None = None
        self.tracks, self.signals = Tracks(), SignalLog()

    def add_objects(self, message: Any) -> None:
        collector, stamp = self._collector, stamp_of(message)
        if not collector.odometry.samples:
            return
        try:
            link = to_odometry(frame_of(message), stamp, collector.transforms, collector.odometry)
        except InputError as error:
            self._unlinked_objects = Problem(Cause.NO_TRANSFORM, str(error))
            return
        self._unlinked_objects = None
        self.tracks.add(stamp, read_objects(message), link)

    def begin(self, frame: Frame) -> None:
        """At its capture: notes where the frame lies."""
        if (capture := frame.job.capture) is None:
            return
        frame.stretch = self._stretch_at(capture.stamp)
        with suppress(Refusal):  # of which the pipeline warns
            frame.to_map = flatten(
                self._collector.surroundings.map.to_map(
                    capture.ego.frame, capture.ego, capture.stamp
                )
            )

    def complete(self, frame: Frame) -> None:
        """Once the objects of its next 5 s have been read."""
        job, stretch = frame.job, frame.stretch
        if job.capture is None or stretch is None or job.problem:
            return
        ego = job.capture.ego
        frame.future = stretch.future(job.stamp, FUTURE_TIMES)
        pose, way = flatten(ego.pose), stretch.around(job.stamp)
        around = job.stamp, pose[:2], 60 + 5 * abs(ego.velocity[0])
        whole = self.tracks.objects(*around)
        objects = whole or self.tracks.objects(*around, may_end_early=True)
        drive_goes_on = np.isfinite(frame.future).all()
        if self._has_objects and whole is None and drive_goes_on:
            gap = Problem(Cause.SPARSE_OBJECTS, "their messages do not cover the next 5 s")
            job.warnings.append(self._unlinked_objects or gap)
        road = None
        if self.road_map and frame.to_map is not None:
            pose, way = to_parent(frame.to_map, pose), to_parent(frame.to_map, way)
            if objects:
                objects = objects._replace(poses=to_parent(frame.to_map, objects.poses))
            road = self.road_map.road(pose[:2], way)
            if not _holds_the_drive(road, pose, frame.future):
                job.warnings.append(Problem(Cause.OFF_THE_MAP, "the car is not on its roads"))
            if not road.drivable.near(pose[:2], _NEAR_THE_MAP).any():
                road = None
        centre_line = way[:, :2].copy()
        frame.scene = Scene(pose, ego.velocity[0], ego.acceleration[0], centre_line, objects, road)
        if objects and not whole:
            frame.scene, frame.cut_short = replace(frame.scene, objects=None), frame.scene
        frame.extras = self._extras(job.capture, stretch)

    def _extras(self, capture: Capture, stretch: Stretch) -> Extras:
        extras, view = Extras(capture.ego.acceleration[1], stretch.past(capture.stamp)), capture.map
        if view is None or view.line is None:
            return extras
        return extras._replace(
            lane_centre=to_parent(view.pose, view.line)[:, :2].copy(),
            signalled=self.signals.signalled_lanes(view, capture.stamp),
        )

    def _stretch_at(self, stamp: int) -> Stretch | None:
        return self._driven.stretch(self._collector.health[ODOMETRY].received, stamp)


def _holds_the_drive(road: Road, pose: Floats, future: Floats) -> bool:
    driven = np.vstack([pose, to_parent(pose, future[np.isfinite(future).all(axis=1)])])
    return bool(in_any(road.drivable, driven[None, :, 0].copy(), driven[None, :, 1].copy()).all())

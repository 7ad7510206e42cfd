"""Builds the scene around each frame of a bag: the way driven, the objects and the map."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import flatten, planar, rigid, to_parent, xyz
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.evaluation.truth.driven import DrivenPath, Stretch
from drivor_ros.inputs.channels import ODOMETRY
from drivor_ros.inputs.collector import Collector
from drivor_ros.inputs.objects import read_objects
from drivor_ros.pipeline.results import Job
from drivor_ros.settings.schema import Settings
from drivor_ros.world.polygons import in_any
from drivor_ros.world.road_map import RoadMap
from drivor_ros.world.scene import Road, Scene
from drivor_ros.world.tracks import Tracks

FUTURE_TIMES = np.arange(1, 11) * 0.5  # [s]
_TRANSFORM_AGE = 5 * SECOND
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


class SceneBuilder:
    """It reads the odometry and transforms that the pipeline's `collector` has been given."""

    def __init__(
        self,
        settings: Settings,
        collector: Collector,
        driven: DrivenPath,
        road_map: RoadMap | None,
        *,
        has_objects: bool,
    ) -> None:
        self._settings, self._collector = settings, collector
        self._driven, self._map, self._has_objects = driven, road_map, has_objects
        self._unlinked_objects: Problem | None = None
        self.tracks = Tracks()

    def add_objects(self, message: Any) -> None:
        if not self._collector.odometry.samples:
            return
        latest, transforms = self._collector.odometry.samples[-1], self._collector.transforms
        stamp, frame = stamp_of(message), message.header.frame_id
        link = transforms.lookup(latest.frame, frame, stamp, _TRANSFORM_AGE)
        mount = transforms.lookup(latest.child_frame, frame, stamp, max_age=0)
        if mount is not None and frame != latest.frame:
            # On the car: its interpolated pose is better than TF's latest.
            if (stretch := self._stretch_at(stamp)) is None:
                return
            offset = rigid(np.eye(3), xyz(self._settings.odometry.offset))
            link = planar(*stretch.poses(stamp, np.zeros(1))[0]) @ offset @ mount
        if link is None:
            detail = f"no transform links the objects' frame {frame} to {latest.frame}"
            self._unlinked_objects = Problem(Cause.NO_TRANSFORM, detail)
        else:
            self._unlinked_objects = None
            self.tracks.add(stamp, read_objects(message), link)

    def begin(self, frame: Frame) -> None:
        """At its capture: notes where the frame lies."""
        if (capture := frame.job.capture) is None:
            return
        frame.stretch = self._stretch_at(capture.stamp)
        if self._map is None:
            return
        own = capture.ego.frame
        maps = self._settings.map.frame or own
        link = self._collector.transforms.lookup(maps, own, capture.stamp, _TRANSFORM_AGE)
        if link is None:
            detail = f"no transform links the map's frame {maps} to {own}"
            frame.job.warnings.append(Problem(Cause.NO_TRANSFORM, detail))
        else:
            frame.to_map = flatten(link)

    def complete(self, frame: Frame) -> None:
        """Once the objects of its next 5 s have been read."""
        job, stretch = frame.job, frame.stretch
        if job.capture is None or stretch is None or job.problem:
            return
        ego = job.capture.ego
        frame.future = stretch.future(job.stamp, FUTURE_TIMES)
        pose, way = flatten(ego.pose), stretch.around(job.stamp)
        objects = self.tracks.objects(job.stamp, pose[:2], reach=60 + 5 * abs(ego.velocity[0]))
        drive_goes_on = np.isfinite(frame.future).all()
        if self._has_objects and objects is None and drive_goes_on:
            gap = Problem(Cause.SPARSE_OBJECTS, "their messages do not cover the next 5 s")
            job.warnings.append(self._unlinked_objects or gap)
        road = None
        if self._map and frame.to_map is not None:
            pose, way = to_parent(frame.to_map, pose), to_parent(frame.to_map, way)
            if objects:
                objects = objects._replace(poses=to_parent(frame.to_map, objects.poses))
            road = self._map.road(pose[:2], way)
            if not _holds_the_drive(road, pose, frame.future):
                job.warnings.append(Problem(Cause.OFF_THE_MAP, "the car is not on its roads"))
            if not road.drivable.near(pose[:2], _NEAR_THE_MAP).any():
                road = None
        centre_line = way[:, :2].copy()
        frame.scene = Scene(pose, ego.velocity[0], ego.acceleration[0], centre_line, objects, road)

    def _stretch_at(self, stamp: int) -> Stretch | None:
        return self._driven.stretch(self._collector.health[ODOMETRY].received, stamp)


def _holds_the_drive(road: Road, pose: Floats, future: Floats) -> bool:
    driven = np.vstack([pose, to_parent(pose, future[np.isfinite(future).all(axis=1)])])
    return bool(in_any(road.drivable, driven[None, :, 0].copy(), driven[None, :, 1].copy()).all())

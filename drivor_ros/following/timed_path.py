"""A `nav_msgs/Path` whose poses are stamped with the time at which the rear axle passes them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import (
    along_an_arc,
    extended,
    is_rotation,
    planar_pose,
    to_parent,
    xyzw,
)
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.core.stamps import SECOND, frame_of, stamp_of
from drivor_ros.world.polylines import distances_of, interpolate

_MAX_POSES = 2000
_MAX_COORDINATE = 1e9  # [m]
_MAX_SPEED = 100.0  # [m/s]
# [m] Past its last pose a path keeps its bend, or a car would straighten its wheels as it stops.
_BEND_GOES_ON = np.arange(1.0, 7.0)
_RUN_OUT = 200.0  # [m] straight on from there, so that there is always a point ahead
_LAST_STRETCH, _LEAST_STRETCH = 2.0, 0.5  # [m] over which that bend is measured
_TIGHTEST = 0.25  # [1/m]


@dataclass(frozen=True)
class TimedPath:
    stamp: int  # [ns]
    frame: str
    times: Floats  # (N,) [s] from the stamp
    poses: Floats  # (N, 3): x [m], y [m], heading [rad]

    @classmethod
    def read(cls, message: Any) -> Self:
        """Raises a `Refusal`."""
        if not message.poses:
            raise Refusal(Cause.NO_PATH, "the planner has withdrawn it")
        if not 2 <= len(message.poses) <= _MAX_POSES:
            raise Refusal(Cause.BAD_PATH, f"it has {len(message.poses)} poses")
        stamp = stamp_of(message)
        times = np.array([(stamp_of(each) - stamp) / SECOND for each in message.poses])
        poses = np.array([planar_pose(each.pose) for each in message.poses])
        if (np.diff(times) <= 0).any():
            raise Refusal(Cause.BAD_PATH, "the stamps of its poses do not increase")
        has_headings = all(is_rotation(xyzw(each.pose.orientation)) for each in message.poses)
        if not has_headings or not (np.abs(poses) < _MAX_COORDINATE).all():
            raise Refusal(Cause.BAD_PATH, "a pose is not finite, or has no orientation")
        path = cls(stamp, frame_of(message), times, poses)
        if (speed := path._speeds.max()) > _MAX_SPEED:
            raise Refusal(Cause.BAD_PATH, f"it moves at {speed:.0f} m/s")
        steps, headings = np.diff(poses[:, :2], axis=0), poses[:-1, 2]
        if (steps[:, 0] * np.cos(headings) + steps[:, 1] * np.sin(headings)).min() < -0.05:
            raise Refusal(Cause.BAD_PATH, "it reverses")
        return path

    def moved(self, frame: str, origin: Floats) -> Self:
        """Into `frame`, in which the old frame lies at `origin` (3,)."""
        return replace(self, frame=frame, poses=to_parent(origin, self.poses))

    @property
    def length(self) -> float:
        return float(self._own_distances[-1])

    def distance_at(self, time: float) -> float:
        return float(np.interp(time, self.times, self._own_distances))

    def speed_at(self, time: float) -> float:
        return float(np.interp(time, (self.times[1:] + self.times[:-1]) / 2, self._speeds))

    def point_at(self, distance: float) -> Floats:
        return interpolate(self._points, self._distances, distance)

    def locate(self, point: Floats) -> tuple[float, float]:
        """[m] how far along the path `point` (2,) lies, and how far from it."""
        starts, steps = self._points[:-1], np.diff(self._points, axis=0)
        lengths = np.diff(self._distances)
        shares = np.clip(
            ((point - starts) * steps).sum(axis=1) / np.maximum(lengths**2, 1e-12), 0, 1
        )
        gaps = np.linalg.norm(starts + shares[:, None] * steps - point, axis=1)
        # The run-out counts only past the end: after a tight turn it may cross the path's start.
        end = len(self.poses) - 1
        if np.linalg.norm(point - starts[end]) > gaps[:end].min() + 1e-6:
            gaps[end:] = np.inf
        nearest = int(np.argmin(gaps))
        return float(self._distances[nearest] + shares[nearest] * lengths[nearest]), gaps[nearest]

    @cached_property
    def _points(self) -> Floats:
        """Those of its poses, then the run-out's."""
        bend = to_parent(self.poses[-1], along_an_arc(_BEND_GOES_ON, self._last_curvature()))
        return extended(np.vstack([self.poses, bend]), _RUN_OUT)[:, :2]

    def _last_curvature(self) -> float:
        stretch, headings = min(self.length, _LAST_STRETCH), np.unwrap(self.poses[:, 2])
        turn = headings[-1] - np.interp(self.length - stretch, self._own_distances, headings)
        return float(np.clip(turn / max(stretch, _LEAST_STRETCH), -_TIGHTEST, _TIGHTEST))

    @cached_property
    def _own_distances(self) -> Floats:
        return distances_of(self.poses)

    @cached_property
    def _distances(self) -> Floats:
        return distances_of(self._points)

    @cached_property
    def _speeds(self) -> Floats:
        """(N - 1,) [m/s] between the poses."""
        return np.diff(self._own_distances) / np.diff(self.times)

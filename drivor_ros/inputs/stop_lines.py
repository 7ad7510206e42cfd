"""The lines that the car must not cross, until another array replaces them."""

from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import is_rotation, planar_pose, transform_poses, xyzw
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import frame_of
from drivor_ros.inputs.odometry import OdometrySample
from drivor_ros.inputs.transforms import MAX_TRANSFORM_AGE, TransformTree

_MAX_LINES = 1000


class PlacedLines(NamedTuple):
    version: int = 0  # counts the arrays that have differed from the one before
    poses: Floats | None = None  # (K, 3) in the odometry's frame
    problem: Problem | None = None  # then there must be no plan: it might cross one


class StopLines:
    def __init__(self, transforms: TransformTree) -> None:
        self._transforms = transforms
        self._frame, self._poses, self._fault = "", np.empty((0, 3)), ""
        self._version = 0

    def add(self, message: Any) -> None:
        given, fault = message.poses[:_MAX_LINES], ""
        poses = np.array([planar_pose(pose) for pose in given]).reshape(-1, 3)
        if len(message.poses) > _MAX_LINES:
            fault = f"there are over {_MAX_LINES}"
        elif not (np.abs(poses) < 1e9).all():
            fault = "a pose is not finite"
        elif not all(is_rotation(xyzw(pose.orientation)) for pose in given):
            fault = "a pose has no orientation"
        frame = frame_of(message)
        if (frame, fault) != (self._frame, self._fault) or not np.array_equal(poses, self._poses):
            self._version += 1
        self._frame, self._poses, self._fault = frame, poses, fault

    def placed(self, odometry: OdometrySample | None) -> PlacedLines:
        if odometry is None or not len(self._poses):
            return PlacedLines(self._version)
        frame, stamp = odometry.frame, odometry.stamp
        to_odometry = self._transforms.lookup(frame, self._frame, stamp, MAX_TRANSFORM_AGE)
        fault = self._fault
        if self._transforms.are_fixed_together(self._frame, odometry.child_frame):
            fault = f"their frame '{self._frame}' moves with the car"
        if fault or to_odometry is None:
            detail = fault or f"no recent transform links their frame '{self._frame}' to {frame}"
            return PlacedLines(self._version, problem=Problem(Cause.BAD_STOP_LINES, detail))
        return PlacedLines(self._version, transform_poses(to_odometry, self._poses))

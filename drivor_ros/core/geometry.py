"""Angles, and rigid transforms as 4x4 float64 matrices."""

import math
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats


def wrap(angle: Any) -> Any:
    """To [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def xyzw(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def is_rotation(quaternion: tuple[float, ...]) -> bool:
    """Allows for digits that were typed by hand. False for NaN."""
    return abs(math.hypot(*quaternion) - 1) < 0.1


def rigid(rotation: Floats, translation: Any) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


def planar(x: float, y: float, heading: float) -> Floats:
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def heading_of(pose: Floats) -> Any:
    return np.arctan2(pose[..., 1, 0], pose[..., 0, 0])


def transform(pose: Floats, points: Floats) -> Floats:
    """Points (..., 3), or (..., 2) on the pose's own ground plane, to its parent frame (..., 3)."""
    return points @ pose[:3, : points.shape[-1]].T + pose[:3, 3]


def planar_pose(pose: Any) -> tuple[float, float, float]:
    """A `geometry_msgs/Pose` to x, y and heading."""
    x, y, z, w = xyzw(pose.orientation)
    return (
        pose.position.x,
        pose.position.y,
        math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z),
    )


def flatten(pose: Floats) -> Floats:
    """(4, 4) to x, y and heading."""
    return np.array([pose[0, 3], pose[1, 3], heading_of(pose)])


def to_parent(origin: Floats, poses: Floats) -> Floats:
    """Poses (..., 3) of x, y and heading, from the frame of `origin` (..., 3) to its parent."""
    cos, sin = np.cos(origin[..., 2]), np.sin(origin[..., 2])
    x, y, heading = poses[..., 0], poses[..., 1], poses[..., 2]
    return np.stack(np.broadcast_arrays(cos * x - sin * y, sin * x + cos * y, heading), -1) + origin


def extended(poses: Floats, distance: float) -> Floats:
    """Poses (N, 3), and one more that lies `distance` [m] straight on from the last."""
    return np.vstack([poses, to_parent(poses[-1], np.array([distance, 0, 0]))])


def along_an_arc(distances: Floats, curvature: float) -> Floats:
    """Poses (N, 3) at `distances` [m] from the origin. `curvature` [1/m] is to the left, or 0."""
    turns = curvature * distances
    chords = distances * np.sinc(turns / math.tau)
    return np.column_stack([chords * np.cos(turns / 2), chords * np.sin(turns / 2), turns])


def to_local(origin: Floats, poses: Floats) -> Floats:
    """The inverse of `to_parent`."""
    cos, sin = np.cos(origin[..., 2]), np.sin(origin[..., 2])
    local = np.subtract(poses, origin, dtype=np.float64)
    x, y = local[..., 0], local[..., 1]
    local[..., 0], local[..., 1] = cos * x + sin * y, cos * y - sin * x
    return local


def transform_poses(matrix: Floats, poses: Floats) -> Floats:
    """Poses (..., 3) of x, y and heading to the parent of `matrix`, which may mirror them."""
    facing = np.stack([np.cos(poses[..., 2]), np.sin(poses[..., 2])], axis=-1) @ matrix[:2, :2].T
    moved = transform(matrix, poses[..., :2])
    moved[..., 2] = np.arctan2(facing[..., 1], facing[..., 0])
    return moved

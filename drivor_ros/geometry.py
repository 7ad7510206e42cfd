"""Angles, and rigid transforms as 4x4 float64 matrices."""

import math
from typing import Any

import numpy as np

from drivor_ros.observation import Floats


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

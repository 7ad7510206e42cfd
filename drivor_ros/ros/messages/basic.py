"""Stamps, points and poses."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import transform
from drivor_ros.core.stamps import SECOND

# A type's name, such as "nav_msgs/msg/Path", to a constructor in which any field may be left out.
# Numbers must be Python's own: rclpy aborts on a NumPy scalar, or an int for a float.
Types = Callable[[str], Callable[..., Any]]


def time(types: Types, stamp: int) -> Any:
    return types("builtin_interfaces/msg/Time")(sec=stamp // SECOND, nanosec=stamp % SECOND)


def duration(types: Types, seconds: float) -> Any:
    whole, rest = divmod(round(min(seconds, 2**31 - 1) * SECOND), SECOND)
    return types("builtin_interfaces/msg/Duration")(sec=whole, nanosec=rest)


def header(types: Types, stamp: int, frame: str) -> Any:
    return types("std_msgs/msg/Header")(stamp=time(types, stamp), frame_id=frame)


def vector(types: Types, x: float = 0, y: float = 0, z: float = 0) -> Any:
    return types("geometry_msgs/msg/Vector3")(x=float(x), y=float(y), z=float(z))


def points(types: Types, positions: Floats) -> list[Any]:
    point = types("geometry_msgs/msg/Point")
    return [point(x=x, y=y, z=z) for x, y, z in np.asarray(positions, np.float64).tolist()]


def quaternions(types: Types, rotations: Floats) -> list[Any]:
    quaternion = types("geometry_msgs/msg/Quaternion")
    numbers = Rotation.from_matrix(rotations).as_quat(canonical=True).tolist()
    return [quaternion(x=x, y=y, z=z, w=w) for x, y, z, w in numbers]


def poses(types: Types, origin: Floats, planar: Floats) -> list[Any]:
    """Poses (N, 3) of x, y and heading on the ground plane of `origin` (4, 4), in its parent."""
    found = [blank_pose(types) for _ in planar]
    set_poses(found, origin, planar)
    return found


def blank_pose(types: Types) -> Any:
    point, quaternion = types("geometry_msgs/msg/Point"), types("geometry_msgs/msg/Quaternion")
    return types("geometry_msgs/msg/Pose")(position=point(), orientation=quaternion())


def set_poses(messages: Sequence[Any], origin: Floats, planar: Floats) -> None:
    turns = Rotation.from_rotvec(planar[:, 2:] * (0.0, 0.0, 1.0))
    orientations = (Rotation.from_matrix(origin[:3, :3]) * turns).as_quat(canonical=True).tolist()
    positions = np.asarray(transform(origin, planar[:, :2]), np.float64).tolist()
    for message, position, orientation in zip(messages, positions, orientations, strict=True):
        point, turn = message.position, message.orientation
        point.x, point.y, point.z = position
        turn.x, turn.y, turn.z, turn.w = orientation


def pose(types: Types, matrix: Floats) -> Any:
    return poses(types, matrix, np.zeros((1, 3)))[0]

"""The node's inputs as messages, for whatever stands in for a vehicle."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import simplejpeg

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.geometry import rigid
from drivor_ros.inputs.channels import (
    COMPRESSED_TYPE,
    INFO_SUFFIX,
    INFO_TYPE,
    ODOMETRY_TYPE,
    RAW_TYPE,
    ROUTE_TYPE,
    TF_TYPES,
)
from drivor_ros.ros.messages.basic import Types, header, pose, poses, quaternions, vector
from drivor_ros.world.polylines import with_headings


def raw_image(types: Types, stamp: int, frame: str, image: Image) -> Any:
    height, width, _ = image.shape
    shape = {"height": height, "width": width, "step": 3 * width, "encoding": "rgb8"}
    return types(RAW_TYPE)(header=header(types, stamp, frame), data=image.tobytes(), **shape)


def jpeg_image(types: Types, stamp: int, frame: str, jpeg: bytes) -> Any:
    return types(COMPRESSED_TYPE)(header=header(types, stamp, frame), format="jpeg", data=jpeg)


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(image), quality))


def camera_info(types: Types, stamp: int, frame: str, lens: Lens) -> Any:
    pinhole = "rational_polynomial" if len(lens.distortion) > 5 else "plumb_bob"
    return types(INFO_TYPE)(
        header=header(types, stamp, frame),
        width=lens.size[0],
        height=lens.size[1],
        distortion_model="equidistant" if lens.model == "fisheye" else pinhole,
        d=list(lens.distortion),
        k=lens.intrinsics.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(lens.intrinsics, ((0, 0), (0, 1))).ravel(),
    )


def camera_infos(types: Types, stamp: int, rig: Mapping[str, Camera]) -> list[tuple[str, Any]]:
    """By role. The frames are the cameras' names."""
    return [(n + INFO_SUFFIX, camera_info(types, stamp, n, c.lens)) for n, c in rig.items()]


def mountings(types: Types, stamp: int, rig: Mapping[str, Camera]) -> tuple[str, Any]:
    mounts = {name: rigid(np.array(c.rotation), c.position) for name, c in rig.items()}
    return "tf_static", transforms(types, stamp, "base_link", mounts)


def calibration(types: Types, stamp: int, rig: Mapping[str, Camera]) -> list[tuple[str, Any]]:
    return [*camera_infos(types, stamp, rig), mountings(types, stamp, rig)]


def odometry(
    types: Types,
    stamp: int,
    frame: str,
    where: Floats,
    linear: Sequence[float],
    angular: Sequence[float],
) -> Any:
    twist = types("geometry_msgs/msg/Twist")(
        linear=vector(types, *linear), angular=vector(types, *angular)
    )
    return types(ODOMETRY_TYPE)(
        header=header(types, stamp, frame),
        child_frame_id="base_link",
        pose=types("geometry_msgs/msg/PoseWithCovariance")(pose=pose(types, where)),
        twist=types("geometry_msgs/msg/TwistWithCovariance")(twist=twist),
    )


def route(types: Types, stamp: int, frame: str, line: Floats, height: float = 0.0) -> Any:
    """`line` is (N, 2)."""
    planar, ground = with_headings(line), rigid(np.eye(3), (0, 0, height))
    stamped, head = types("geometry_msgs/msg/PoseStamped"), header(types, stamp, frame)
    placed = [stamped(header=head, pose=where) for where in poses(types, ground, planar)]
    return types(ROUTE_TYPE)(header=head, poses=placed)


def transforms(types: Types, stamp: int, parent: str, children: Mapping[str, Floats]) -> Any:
    """`children` maps each frame to its pose (4, 4) in `parent`."""
    return types(TF_TYPES[0])(
        transforms=[
            types("geometry_msgs/msg/TransformStamped")(
                header=header(types, stamp, parent),
                child_frame_id=child,
                transform=types("geometry_msgs/msg/Transform")(
                    translation=vector(types, *matrix[:3, 3]),
                    rotation=quaternions(types, matrix[None, :3, :3])[0],
                ),
            )
            for child, matrix in children.items()
        ]
    )

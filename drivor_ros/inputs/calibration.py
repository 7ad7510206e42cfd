"""What is known of a camera: from `CameraInfo`, TF and the settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from drivor_ros.core.arrays import Floats
from drivor_ros.core.camera import Lens, Vector, optical_rotation
from drivor_ros.core.geometry import xyz
from drivor_ros.errors import InputError, describe_fault
from drivor_ros.inputs.transforms import TransformTree
from drivor_ros.settings.schema import Settings

_MODELS = {
    "": "pinhole",
    "plumb_bob": "pinhole",
    "rational_polynomial": "pinhole",
    "equidistant": "fisheye",
}


@dataclass(frozen=True)
class Calibration:
    """Each part may be unknown. Compared by value, so that a warp is rebuilt only on a change."""

    lens: Lens | None = None
    rotation: tuple[Vector, ...] | None = None  # optical frame to the rear axle's
    position: Vector | None = None  # [m]


def calibrate(
    name: str,
    image: Any,
    info: Any | None,
    transforms: TransformTree,
    child_frame: str,
    stamp: int,
    settings: Settings,
) -> Calibration:
    camera = settings.cameras[name]
    lens, rectification = _read_info(info, camera.rectified)
    frame = (info.header.frame_id if info else "") or image.header.frame_id
    # Drivers that know no better stamp their images with the car's own frame.
    linked = frame and child_frame and frame.lstrip("/") != child_frame
    mount = transforms.lookup(child_frame, frame, stamp) if linked else None
    rotation = position = None
    if mount is not None:
        rotation = mount[:3, :3]
        position = tuple((mount[:3, 3] + xyz(settings.odometry.offset)).round(2))
    if camera.rpy_degrees.strip():
        rotation = optical_rotation(*map(float, camera.rpy_degrees.split()))
    if rotation is None:
        return Calibration(lens)
    return Calibration(lens, tuple(map(tuple, (rotation @ rectification.T).round(4))), position)


def _read_info(info: Any | None, rectified: bool) -> tuple[Lens | None, Floats]:
    """The lens, and the rotation from the camera's frame to the rectified image's."""
    rectification: Floats = np.eye(3)
    if info is None:
        return None, rectification

    def matrix(name: str) -> Floats:  # ROS 1 spells these in capitals
        return np.array(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)

    intrinsics, distortion = matrix("k").reshape(3, 3), matrix("d")
    if intrinsics[0, 0] == 0:  # the message's own sign of an uncalibrated camera
        return None, rectification
    model = _MODELS.get(info.distortion_model)
    if rectified:
        model, distortion = "pinhole", np.empty(0)
        if matrix("p")[0]:
            intrinsics = matrix("p").reshape(3, 4)
        if abs(np.linalg.det(matrix("r").reshape(3, 3)) - 1) < 0.01:
            rectification = matrix("r").reshape(3, 3)
    if model is None:
        raise InputError(f"its distortion model '{info.distortion_model:.40}' is not supported")
    if model == "fisheye" and not distortion[4:].any():
        distortion = distortion[:4]
    # Binning needs no care: a lens is scaled to the image that it is used with.
    region = info.roi if info.roi.width and info.roi.height else info
    corner = (info.roi.x_offset, info.roi.y_offset) if region is info.roi else (0, 0)
    fields = {
        "size": (region.width, region.height),
        "focal": (intrinsics[0, 0], intrinsics[1, 1]),
        "centre": tuple(intrinsics[:2, 2] - corner),
        "distortion": tuple(distortion),
        "model": model,
    }
    try:
        return Lens.model_validate(fields), rectification
    except ValidationError as error:
        raise InputError(describe_fault(error)) from None

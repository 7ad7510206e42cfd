"""What is known of a camera: from `CameraInfo`, TF and the settings."""

from dataclasses import dataclass
from typing import Any

from drivor_ros.core.camera import Lens, Vector, optical_rotation
from drivor_ros.core.geometry import xyz
from drivor_ros.inputs.camera_info import read_info
from drivor_ros.inputs.transforms import TransformTree
from drivor_ros.settings.schema import Settings


@dataclass(frozen=True)
class Calibration:
    """Each part may be unknown. Compared by value, so that a warp is rebuilt only on a change."""

    lens: Lens | None = None
    rotation: tuple[Vector, ...] | None = None  # optical frame to the rear axle's
    position: Vector | None = None  # [m]


def calibrate(
    name: str,
    image_frame: str,
    info: Any | None,
    transforms: TransformTree,
    child_frame: str,
    stamp: int,
    settings: Settings,
) -> Calibration:
    camera = settings.cameras[name]
    lens, rectification = read_info(info, rectified=camera.rectified)
    frame = (info.header.frame_id if info else "") or image_frame
    # Drivers that know no better stamp their images with the car's own frame.
    linked = frame and child_frame and frame.lstrip("/") != child_frame
    mount = transforms.lookup(child_frame, frame, stamp) if linked else None
    rotation = position = None
    if mount is not None:
        rotation = mount[:3, :3]
        position = tuple((mount[:3, 3] + xyz(settings.odometry.offset)).round(2))
    if camera.rpy_degrees:
        rotation = optical_rotation(*map(float, camera.rpy_degrees.split()))
    if rotation is None:
        return Calibration(lens)
    return Calibration(lens, tuple(map(tuple, (rotation @ rectification.T).round(4))), position)

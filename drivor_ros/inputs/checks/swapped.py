"""Whether each image is of the camera that it is taken for, by frames and names."""

from collections.abc import Mapping

import numpy as np

from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.inputs.naming import OPPOSITES, says_the_opposite
from drivor_ros.inputs.transforms import TransformTree

_SAME_DIRECTION = np.cos(np.radians(10))
_LEVEL = 0.7  # the upward part of an optical axis is less


def check_names(kind: str, names: Mapping[str, str]) -> None:
    """`names` are each camera's topic or frame. One alone may mislead: a stereo pair has a left."""
    for camera in "front", "left":
        other = OPPOSITES[camera]
        if all(each in names and says_the_opposite(names[each], each) for each in (camera, other)):
            detail = f"{camera} has the {kind} {names[camera]}, and {other} {names[other]}"
            raise Refusal(Cause.SWAPPED_CAMERAS, detail)


def check_frames(
    images: Mapping[str, str],
    infos: Mapping[str, str],
    transforms: TransformTree,
    child_frame: str,
    stamp: int,
) -> None:
    """`images` and `infos` are the frames of each camera's image and of its CameraInfo."""
    for camera, frame in images.items():
        own = infos.get(camera, "")
        if not frame or frame in (own, child_frame):
            continue
        if owners := [other for other in infos if other != camera and infos[other] == frame]:
            # Drivers that know no better stamp all their messages alike.
            if len(set(infos.values())) == len(infos):
                detail = f"the {camera} image is in {frame}, the frame of the {owners[0]} camera"
                raise Refusal(Cause.SWAPPED_CAMERAS, detail)
        elif own and _look_different_ways(frame, own, transforms, child_frame, stamp):
            detail = f"the {camera} image is in {frame}, but its CameraInfo in {own}"
            raise Refusal(Cause.SWAPPED_CAMERAS, detail)
    check_names("frame", images)


def _look_different_ways(
    first: str, second: str, transforms: TransformTree, child_frame: str, stamp: int
) -> bool:
    mounts = [transforms.lookup(child_frame, frame, stamp) for frame in (first, second)]
    axes = [mount[:3, 2] for mount in mounts if mount is not None and abs(mount[2, 2]) < _LEVEL]
    return len(axes) == 2 and bool(axes[0] @ axes[1] < _SAME_DIRECTION)

"""The demo's film: the cameras beside the candidates and the choice."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.errors import DrivorError
from drivor_ros.evaluation.top_down import top_down
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.pictures import camera_view
from drivor_ros.sim.world import VEHICLE
from drivor_ros.world.motion import DT
from drivor_ros.world.scene import Scene

_TOP_DOWN_WIDTH = 320  # [px]


def picture(
    images: Mapping[str, Image], rig: Mapping[str, Camera], scene: Scene, plan: Plan | None
) -> Image:
    cameras = camera_view(images, rig, rig["front"].lens.size, plan, VEHICLE.width)
    return np.hstack(
        [cameras, top_down((_TOP_DOWN_WIDTH, len(cameras)), scene, plan, VEHICLE, None)]
    )


@contextmanager
def write_video(path: Path) -> Iterator[Callable[[Image], None]]:
    writer = cv2.VideoWriter()

    def write(frame: Image) -> None:
        codec, size = cv2.VideoWriter.fourcc(*"mp4v"), frame.shape[1::-1]
        if not writer.isOpened() and not writer.open(str(path), codec, 1 / DT, size):
            raise DrivorError(f"OpenCV cannot write {path}")
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))

    try:
        yield write
    finally:
        writer.release()

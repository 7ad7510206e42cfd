"""An episode's film: the cameras beside the candidates and the choice."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import numpy as np

from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.files import atomic_write
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.pictures import ALARM_COLOUR, camera_view, label
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.top_down import top_down
from drivor_ros.world.motion import DT
from drivor_ros.world.scene import Scene

_TOP_DOWN_WIDTH, _CAPTION_HEIGHT = 320, 32  # [px]


def picture(
    images: Mapping[str, Image],
    rig: Mapping[str, Camera],
    scene: Scene,
    plan: Plan | None,
    caption: str,
) -> Image:
    cameras = camera_view(images, rig, rig["front"].lens.size, plan, VEHICLE.width)
    above = top_down((_TOP_DOWN_WIDTH, len(cameras)), scene, plan, VEHICLE)
    whole = np.pad(np.hstack([cameras, above]), ((0, _CAPTION_HEIGHT), (0, 0), (0, 0)))
    label(whole, caption, (8, len(whole) - 10))
    return whole


def stacked(above: Image, below: Image) -> Image:
    """At the width of the upper one."""
    size = above.shape[1], round(len(below) * above.shape[1] / below.shape[1])
    return np.vstack([above, cv2.resize(below, size)])


def mark_failure(frame: Image, text: str) -> None:
    cv2.rectangle(frame, (0, 0), (frame.shape[1] - 1, len(frame) - 1), ALARM_COLOUR, 10)
    label(frame, text, (frame.shape[1] // 4, len(frame) // 2), 1.0)


@contextmanager
def write_video(path: Path) -> Iterator[Callable[[Image], None]]:
    """H.264, as browsers play it."""
    with (
        atomic_write(path) as scratch,
        av.open(str(scratch), "w", format="mp4") as container,
        ThreadPoolExecutor(1) as encoder,
    ):
        stream = container.add_stream("libx264", round(1 / DT), {"preset": "veryfast"})
        latest = encoder.submit(lambda: None)  # the frame that is being encoded

        def encode(frame: Image) -> None:
            if not (codec := stream.codec_context).is_open:
                codec.height, codec.width = (size // 2 * 2 for size in frame.shape[:2])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))

        def write(frame: Image) -> None:
            """The caller draws the next frame meanwhile."""
            nonlocal latest
            latest.result()
            latest = encoder.submit(encode, frame.copy())

        yield write
        latest.result()
        container.mux(stream.encode(None))

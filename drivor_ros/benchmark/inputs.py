"""Four messages to images of the network's size on the CPU, for each kind of camera."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from typing import Any

import cv2
import numpy as np
import PIL.Image

from drivor_ros.bags.types import bag_type
from drivor_ros.benchmark import vehicle
from drivor_ros.benchmark.timing import repeated
from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.observation import CAMERAS, Command
from drivor_ros.core.stamps import SECOND
from drivor_ros.core.view import samples_of
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.checks.glance import Glance
from drivor_ros.inputs.checks.pictures import PictureChecks
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.backends.resize import as_tensor, resize
from drivor_ros.network.parity import probe
from drivor_ros.settings.groups import Checks
from drivor_ros.settings.schema import Settings

SIZES = ((640, 480), (1280, 720), (1920, 1080), (2880, 1860), (3840, 2160))
_TARGET = Architecture().image_size
_EGO = EgoState("odom", "base_link", np.eye(4), (5, 0), (0, 0), yaw_rate=0, segment=0)


def measure_inputs(frames: int, sizes: tuple[tuple[int, int], ...] = SIZES) -> dict[str, Any]:
    result = {}
    for size in sizes:
        images = probe(CAMERAS, size).images
        for encoding in "raw", "bayer", "jpeg":
            messages = {
                name: vehicle.image_message(bag_type, name, image, encoding)
                for name, image in images.items()
            }
            ways: dict[str, Callable[[], object]] = {
                "resized_ms": _ours(messages, None),
                "warped_ms": _ours(messages, size),
                "pillow_ms": partial(_with_pillow, messages),
            }
            result["{}x{} {}".format(*size, encoding)] = {
                name: round(repeated(way, frames)["p50_ms"], 1) for name, way in ways.items()
            }
        result["{}x{} checks".format(*size)] = {
            "pictures_ms": round(repeated(_checks(images), 10 * frames)["p50_ms"], 2)
        }
    return result


def _checks(images: Mapping[str, Image]) -> Callable[[], object]:
    """On the same pictures, a little further on in each frame, as the car drives."""
    checks, numbers = PictureChecks(Checks(), CAMERAS), count()
    wide = {name: np.hstack([image, image]) for name, image in images.items()}
    width = images["front"].shape[1]

    def check() -> object:
        number = next(numbers)
        left, stamp = number * width // 50 % width, number * SECOND // 10
        glances = {
            name: Glance.of(samples_of(wide[name][:, left : left + width]), stamp) for name in wide
        }
        return checks.update(glances, stamp, _EGO)

    return check


def _ours(messages: dict[str, Any], size: tuple[int, int] | None) -> Callable[[], object]:
    """Given their `size`, the cameras are calibrated, and so are warped."""
    calibrations = dict.fromkeys(messages, Calibration())
    if size:
        calibrations = {n: Calibration(c.lens, c.rotation) for n, c in vehicle.rig(size).items()}
    stamps = dict.fromkeys(messages, 0)
    capture = Capture(0, messages, calibrations, _EGO, Command.STRAIGHT, "", 0, np.eye(4), stamps)
    observer = Observer(Settings(), NUPLAN_RIG, _TARGET)
    return lambda: [
        resize(as_tensor(image), _TARGET) for image in observer.observe(capture)[0].images.values()
    ]


def _with_pillow(messages: dict[str, Any]) -> None:
    """One camera after another, without a warp."""
    for message in messages.values():
        picture: PIL.Image.Image
        if hasattr(message, "format"):
            picture = PIL.Image.open(io.BytesIO(message.data))
        else:
            pixels: Any = np.frombuffer(message.data, np.uint8).reshape(
                message.height, message.width, -1
            )
            if pixels.shape[-1] == 1:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_BayerRGGB2RGB)
            picture = PIL.Image.fromarray(pixels)
        np.asarray(picture.resize(_TARGET))

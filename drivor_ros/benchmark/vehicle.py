"""What a made-up car sends as it drives down a straight street, past parked cars and signals."""

from dataclasses import replace
from itertools import product
from typing import Any

import cv2
import numpy as np

from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import NUPLAN_RIG, Camera, Lens
from drivor_ros.core.geometry import planar
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.channels import MAP_TYPE
from drivor_ros.network.parity import probe
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.messages.basic import Types
from drivor_ros.ros.messages.objects import tracked_objects
from drivor_ros.ros.messages.signals import signals_message
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.prediction import Kind
from drivor_ros.world.road_map import Control, ControlKind, RoadMap, lane_between
from drivor_ros.world.signals import Aspect, Lamp

ENCODINGS = ("jpeg", "raw", "bayer")
SIZE = (1920, 1080)
PERIOD, CAMERA_LAG = SECOND // 10, 15 * SECOND // 1000  # [ns] between frames; between cameras
_SPEED = 5.0  # [m/s]
_PICTURES = 24  # of each camera, which then come round again
_SWAY = 16  # [px] with more, a picture that comes round would look like a second camera's
_STREET, _LANE = 6000, 100  # [m] long
_SIGNAL = "all"  # one on each lane
_PARKED, _PARKING_SPACE = 30, 7.0  # cars; [m]


def rig(size: tuple[int, int] = SIZE) -> dict[str, Camera]:
    """Mounted as in training, but with lenses of 80 degrees, so that each needs the warp."""
    lens = Lens(size=size, focal=(0.6 * size[0],) * 2, centre=np.divide(size, 2).tolist())
    return {name: camera.model_copy(update={"lens": lens}) for name, camera in NUPLAN_RIG.items()}


def pictures(types: Types, camera: str, encoding: str, seed: int = 1) -> list[Any]:
    """Messages without a stamp, whose view sways round a small circle."""
    image = probe(CAMERAS, SIZE, seed).images[camera]
    angles = np.linspace(0, 2 * np.pi, _PICTURES, endpoint=False)
    shifts = np.rint(_SWAY * np.column_stack([np.sin(angles), np.cos(angles)])).astype(int)
    return [image_message(types, camera, np.roll(image, k, (0, 1)), encoding) for k in shifts]


def image_message(types: Types, frame: str, image: Image, encoding: str) -> Any:
    if encoding == "jpeg":
        jpeg = cv2.imencode(".jpg", image[..., ::-1])[1]  # as image_transport: 95, 4:2:0
        return sensors.jpeg_image(types, 0, frame, jpeg.tobytes())
    message = sensors.raw_image(types, 0, frame, image)
    if encoding == "bayer":
        mosaic = np.empty(image.shape[:2], np.uint8)
        for row, column in product((0, 1), repeat=2):
            mosaic[row::2, column::2] = image[row::2, column::2, row + column]
        message.encoding, message.step = "bayer_rggb8", message.width
        message.data = mosaic.tobytes()
    return message


def odometry(types: Types, stamp: int, start: int) -> Any:
    where = planar(_SPEED * (stamp - start) / SECOND, 0, 0)
    return sensors.odometry(types, stamp, "map", where, [_SPEED], [])


def objects(types: Types, stamp: int, start: int) -> Any:
    first = int(_SPEED * (stamp - start) / SECOND / _PARKING_SPACE) - _PARKED // 3
    spaces = range(first, first + _PARKED)
    boxes = np.array([(space * _PARKING_SPACE, -3.2, 0, 4.5, 1.9, 1.5) for space in spaces])
    names, kinds = list(map(str, spaces)), [Kind.VEHICLE] * _PARKED
    return tracked_objects(types, stamp, "map", names, kinds, boxes, np.zeros((_PARKED, 2)))


def signals(types: Types) -> Any:
    return signals_message(types, {_SIGNAL: Lamp(Aspect.GREEN)})


def street(types: Types) -> Any:
    def line(start: float, y: float) -> Any:
        return np.linspace((start, y), (start + _LANE, y), 20)

    lanes = []
    for start in range(-_LANE, _STREET, _LANE):
        across = np.array([(start + _LANE / 2, 2), (start + _LANE / 2, -2)])
        signal = Control(str(start), ControlKind.SIGNAL, across, _SIGNAL)
        own = lane_between(line(start, 2), line(start, -2))
        lanes.append(replace(own, id=str(start), controls=(signal,)))
        lanes.append(lane_between(line(start, 2)[::-1], line(start, 6)[::-1]))
    return types(MAP_TYPE)(data=to_geojson(RoadMap([], lanes)))

"""A NAVSIM or OpenScene log: a pickled list of frames at 2 Hz, beside a folder of images."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from scipy.spatial.transform import Rotation

from drivor_ros.bags.importers.common import FRAME, Logged, calibration, write_events
from drivor_ros.bags.importers.navsim_files import CAMERA_KEYS, image_under, load_pickle
from drivor_ros.bags.types import bag_type
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.geometry import heading_of, planar
from drivor_ros.core.observation import Command
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import InputError
from drivor_ros.inputs.channels import ACCELERATION_TYPE, COMMAND_TYPE, ODOMETRY
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.messages.objects import detections

_BETWEEN = 5  # odometry messages for each frame
_MAX_GAP = 0.75  # [s] across a longer one, nothing is made up
LogFrame = dict[str, Any]


def import_log(log: Path, bag: Path, blobs: Path | None) -> None:
    """`blobs` holds the images; by default, as NAVSIM lays them out beside `navsim_logs`."""
    frames = sorted(load_pickle(log), key=lambda frame: frame["timestamp"])
    blobs = (
        blobs or log.resolve().parents[2] / "sensor_blobs" / log.resolve().parent.name
    ).resolve()
    # The filtered splits come with images for only some frames.
    seen = [f for f in frames if all(_image(f, name, blobs).is_file() for name in CAMERA_KEYS)]
    if not seen:
        raise InputError(f"none of its images is under {blobs}; name their folder with --sensors")
    rig = {name: _camera(seen[0], name, blobs) for name in CAMERA_KEYS}
    streams = (
        calibration(rig, _stamp(frames[0])),
        _facts(frames),
        _odometry(frames),
        _images(seen, blobs),
    )
    write_events(bag, *streams)


def _stamp(frame: LogFrame) -> int:
    return int(frame["timestamp"]) * 1000


def _pose(frame: LogFrame) -> tuple[float, float, float]:
    """Level, as NAVSIM itself takes the car to be."""
    rotation = Rotation.from_quat(np.roll(frame["ego2global_rotation"], -1)).as_matrix()
    x, y, _ = frame["ego2global_translation"]
    return x, y, heading_of(rotation)


def _image(frame: LogFrame, name: str, blobs: Path) -> Path:
    return image_under(blobs, frame["cams"][CAMERA_KEYS[name]]["data_path"])


def _camera(frame: LogFrame, name: str, blobs: Path) -> Camera:
    fields = frame["cams"][CAMERA_KEYS[name]]
    (fx, _, cx), (_, fy, cy), _ = np.asarray(fields["cam_intrinsic"]).tolist()
    with PIL.Image.open(_image(frame, name, blobs)) as image:
        distortion = np.ravel(fields["distortion"]).tolist()
        lens = Lens(size=image.size, focal=(fx, fy), centre=(cx, cy), distortion=distortion)
    # nuPlan's merged lidar frame is the rear axle's.
    rotation = np.asarray(fields["sensor2lidar_rotation"]).tolist()
    position = np.asarray(fields["sensor2lidar_translation"]).tolist()
    return Camera(lens=lens, rotation=rotation, position=position)


def _odometry(frames: list[LogFrame]) -> Iterator[Logged]:
    """Exact at the frames, and a smooth curve with their velocities in between."""
    stamps = np.array([_stamp(frame) for frame in frames])
    for run in np.split(
        np.arange(len(frames)), np.flatnonzero(np.diff(stamps) > _MAX_GAP * SECOND) + 1
    ):
        if len(run) < 2:
            continue
        times, poses = (
            (stamps[run] - stamps[run[0]]) / SECOND,
            np.array([_pose(frames[k]) for k in run]),
        )
        body = np.array([frames[k]["ego_dynamic_state"][:2] for k in run]) @ (1, 1j)
        position = CubicHermiteSpline(
            times, poses[:, :2] @ (1, 1j), body * np.exp(1j * poses[:, 2])
        )
        heading, velocity = CubicSpline(times, np.unwrap(poses[:, 2])), CubicSpline(times, body)
        spans = pairwise(stamps[run].tolist())
        every = [a + (b - a) * k // _BETWEEN for a, b in spans for k in range(_BETWEEN)]
        for stamp in *every, int(stamps[run[-1]]):
            time = (stamp - stamps[run[0]]) / SECOND
            place, speed = complex(position(time)), complex(velocity(time))
            linear, angular = (speed.real, speed.imag), (0, 0, float(heading(time, 1)))
            where = planar(place.real, place.imag, float(heading(time)))
            yield stamp, ODOMETRY, sensors.odometry(bag_type, stamp, FRAME, where, linear, angular)


def _facts(frames: list[LogFrame]) -> Iterator[Logged]:
    """The command, acceleration and objects that NAVSIM gives for each frame."""
    for frame in frames:
        stamp = _stamp(frame)
        command = list(Command)[int(np.argmax(frame["driving_command"]))]
        yield stamp, "command", bag_type(COMMAND_TYPE)(data=command.value)
        linear = basic.vector(bag_type, *frame["ego_dynamic_state"][2:4])
        accel = bag_type("geometry_msgs/msg/Accel")(linear=linear)
        yield (
            stamp,
            "acceleration",
            bag_type(ACCELERATION_TYPE)(
                header=basic.header(bag_type, stamp, "base_link"),
                accel=bag_type("geometry_msgs/msg/AccelWithCovariance")(accel=accel),
            ),
        )
        if objects := frame.get("anns"):
            boxes = np.reshape(objects["gt_boxes"], (-1, 7))[:, [0, 1, 6, 3, 4, 5]].astype(float)
            labels = [list(map(str, objects[key])) for key in ("track_tokens", "gt_names")]
            yield (
                stamp,
                "objects",
                detections(
                    bag_type, stamp, FRAME, labels[0], labels[1], boxes, planar(*_pose(frame))
                ),
            )


def _images(frames: list[LogFrame], blobs: Path) -> Iterator[Logged]:
    for frame in frames:
        for name in CAMERA_KEYS:
            jpeg = _image(frame, name, blobs).read_bytes()
            yield _stamp(frame), name, sensors.jpeg_image(bag_type, _stamp(frame), name, jpeg)

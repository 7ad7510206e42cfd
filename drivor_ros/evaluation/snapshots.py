"""What an evaluation keeps of each frame only to show it, in a zip file beside the records."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import simplejpeg

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import serialised
from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.files import atomic_write
from drivor_ros.core.geometry import to_local
from drivor_ros.evaluation.truth.scenes import Frame
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.ros.messages.sensors import encode_jpeg
from drivor_ros.ros.pictures import camera_grid, draw_path
from drivor_ros.settings.schema import Settings
from drivor_ros.world.scene import Scene

_TILE_WIDTH, _QUALITY = 400, 65  # [px] at most; of the JPEG
_IN_VIEW = 70.0  # [m]


class Snapshot(NamedTuple):
    """Each part may be empty."""

    cameras: bytes = b""  # a JPEG of them in a grid, without the path
    objects: bytes = b""  # JSON, as `objects_around` gives it
    markers: bytes = b""  # a serialised `MarkerArray`

    def view(self, front: Camera, plan: Plan | None, settings: Settings) -> bytes:
        """A JPEG of the cameras, with the path."""
        if not (self.cameras and plan):
            return self.cameras
        grid = simplejpeg.decode_jpeg(self.cameras)
        draw_path(grid, front, plan, settings.vehicle.width)
        return encode_jpeg(grid, _QUALITY)


def cameras_jpeg(
    images: Mapping[str, Image], info: CheckpointInfo, attention: Mapping[str, Floats] | None
) -> bytes:
    width = min(images["front"].shape[1], _TILE_WIDTH)
    return encode_jpeg(camera_grid(images, info.rig, info.image_size, width, attention), _QUALITY)


def snapshot_of(frame: Frame, settings: Settings) -> Snapshot:
    scene, decision = frame.cut_short or frame.scene, frame.job.decision
    return Snapshot(
        frame.cameras,
        json.dumps(objects_around(scene)).encode() if scene and scene.objects else b"",
        serialised(markers_message(bag_type, decision, settings)).data if decision else b"",
    )


def objects_around(scene: Scene) -> list[dict[str, Any]]:
    """Each with its size, and its poses in the car's frame at each 0.5 s while it exists."""
    assert scene.objects is not None
    tracks = to_local(scene.pose, scene.objects.poses[:, :41:5]).round(2)
    is_near = (np.abs(tracks[..., :2]) < _IN_VIEW).all(axis=-1).any(axis=-1)
    return [
        {"size": size.tolist(), "poses": [p if np.isfinite(p[0]) else None for p in track.tolist()]}
        for size, track in zip(scene.objects.sizes[is_near].round(2), tracks[is_near], strict=True)
    ]


def write_snapshots(path: Path, snapshots: Sequence[Snapshot]) -> None:
    with atomic_write(path, overwrite=True) as scratch, ZipFile(scratch, "w") as archive:
        for index, snapshot in enumerate(snapshots):
            for name, data in snapshot._asdict().items():
                method = ZIP_STORED if name == "cameras" else ZIP_DEFLATED
                archive.writestr(f"{index}/{name}", data, method, compresslevel=1)


def read_snapshot(archive: ZipFile, index: int) -> Snapshot:
    return Snapshot._make(archive.read(f"{index}/{name}") for name in Snapshot._fields)

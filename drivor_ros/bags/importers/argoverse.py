"""A log of the Argoverse 2 sensor data set."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pyarrow import feather
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation, Slerp

from drivor_ros.bags.importers.common import FRAME, Logged, calibration, write_events
from drivor_ros.bags.types import bag_type
from drivor_ros.core.arrays import Floats
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.geometry import heading_of, rigid, transform
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.channels import MAP_TYPE, ODOMETRY
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.messages.objects import detections
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.road_map import Lane, RoadMap, lane_between

POSES = "city_SE3_egovehicle.feather"
_CAMERAS = {
    "front": "ring_front_center",
    "back": "ring_rear_left",  # the rig has none that looks straight back
    "left": "ring_front_left",
    "right": "ring_front_right",
}
_PERIOD = SECOND // 50  # of the odometry
_SMOOTHING = 25  # samples over which poses give the twist, which the data set lacks


def _read(path: Path) -> dict[str, Any]:
    table = feather.read_table(path)
    columns = {name: table[name].to_numpy() for name in table.column_names}
    if "qw" in columns:
        columns["rotations"] = Rotation.from_quat(
            np.column_stack([columns[f"q{a}"] for a in "xyzw"])
        )
        columns["positions"] = np.column_stack([columns[f"t{axis}_m"] for axis in "xyz"])
    return columns


class _Poses:
    """Of the rear axle in the city's frame."""

    def __init__(self, path: Path) -> None:
        columns = _read(path)
        self.stamps, kept = np.unique(columns["timestamp_ns"], return_index=True)
        self._times, self._positions = self.stamps - self.stamps[0], columns["positions"][kept]
        self._rotations = Slerp(self._times, columns["rotations"][kept])

    def at(self, stamps: Any) -> tuple[Rotation, Floats]:
        times = np.clip(stamps - self.stamps[0], 0, self._times[-1])
        positions = [np.interp(times, self._times, axis) for axis in self._positions.T]
        return self._rotations(times), np.stack(positions, axis=-1)


def import_log(log: Path, bag: Path) -> None:
    poses = _Poses(log / POSES)
    start = int(poses.stamps[0])
    streams = [_map(log, start), _odometry(poses), _objects(log, poses)]
    if (log / "sensors/cameras").is_dir():
        streams += [calibration(_rig(log), start), *(_images(log, name) for name in _CAMERAS)]
    write_events(bag, *streams)


def _odometry(poses: _Poses) -> Iterator[Logged]:
    stamps = np.arange(poses.stamps[0], poses.stamps[-1], _PERIOD)
    rotations, positions = poses.at(stamps)
    matrices = rotations.as_matrix()
    signals = np.column_stack([positions, np.unwrap(heading_of(matrices))])
    rates = savgol_filter(signals, _SMOOTHING, 2, deriv=1, delta=_PERIOD / SECOND, axis=0)
    for stamp, rotation, position, rate in zip(
        stamps.tolist(), matrices, positions, rates, strict=True
    ):
        linear, angular = rate[:3] @ rotation, (0, 0, rate[3])
        where = rigid(rotation, position)
        yield stamp, ODOMETRY, sensors.odometry(bag_type, stamp, FRAME, where, linear, angular)


def _objects(log: Path, poses: _Poses) -> Iterator[Logged]:
    for file in sorted(log.glob("annotations*.feather"))[:1]:  # the test split has none
        boxes = _read(file)
        for stamp in np.unique(boxes["timestamp_ns"]).tolist():
            rows = np.flatnonzero(
                (boxes["timestamp_ns"] == stamp) & (boxes["category"] != "EGO_VEHICLE")
            )
            rotation, position = poses.at(np.int64(stamp))
            car = rigid(rotation.as_matrix(), position)
            places = transform(car, boxes["positions"][rows])[:, :2]
            headings = heading_of(car[:3, :3] @ boxes["rotations"].as_matrix()[rows])
            sizes = [boxes[f"{side}_m"][rows] for side in ("length", "width", "height")]
            names, classes = boxes["track_uuid"][rows], boxes["category"][rows]
            table = np.column_stack([places, headings, *sizes])
            ground = rigid(np.eye(3), (0, 0, position[2]))
            message = detections(bag_type, stamp, FRAME, names, classes, table, ground)
            yield stamp, "objects", message


def _map(log: Path, stamp: int) -> Iterator[Logged]:
    for file in sorted(log.glob("map/log_map_archive_*.json"))[:1]:
        archive = json.loads(file.read_bytes())
        areas = [[_line(area["area_boundary"])] for area in archive["drivable_areas"].values()]
        segments = [s for s in archive["lane_segments"].values() if s["lane_type"] != "BIKE"]
        ids = {segment["id"] for segment in segments}
        crossings = [
            [_line([*crossing["edge1"], *crossing["edge2"][::-1]])]
            for crossing in archive["pedestrian_crossings"].values()
        ]
        road_map = RoadMap(areas, [_lane(segment, ids) for segment in segments], crossings)
        yield stamp, "map", bag_type(MAP_TYPE)(data=to_geojson(road_map))


def _lane(segment: dict[str, Any], ids: set[int]) -> Lane:
    sides = "left", "right"
    bounds = (_line(segment[f"{side}_lane_boundary"]) for side in sides)
    crossable = (side for side in sides if segment[f"{side}_lane_mark_type"] == "DASHED_WHITE")
    neighbours = (segment[f"{side}_neighbor_id"] for side in crossable)
    return replace(
        lane_between(*bounds, intersection=segment["is_intersection"]),
        id=str(segment["id"]),
        changes_to=tuple(str(name) for name in neighbours if name in ids),
    )


def _line(points: list[dict[str, float]]) -> Floats:
    return np.array([(point["x"], point["y"]) for point in points])


def _rig(log: Path) -> dict[str, Camera]:
    lenses, mounts = (
        _read(log / f"calibration/{n}.feather") for n in ("intrinsics", "egovehicle_SE3_sensor")
    )
    rig = {}
    for name, sensor in _CAMERAS.items():
        row, mount = (list(table["sensor_name"]).index(sensor) for table in (lenses, mounts))
        width, height, fx, fy, cx, cy = (
            lenses[f"{column}_px"][row].item()
            for column in ("width", "height", "fx", "fy", "cx", "cy")
        )
        rig[name] = Camera(  # the images are already undistorted
            lens=Lens(size=(width, height), focal=(fx, fy), centre=(cx, cy)),
            rotation=mounts["rotations"][mount].as_matrix().tolist(),
            position=mounts["positions"][mount].tolist(),
        )
    return rig


def _images(log: Path, name: str) -> Iterator[Logged]:
    for file in sorted((log / "sensors/cameras" / _CAMERAS[name]).glob("*.jpg")):
        yield (
            int(file.stem),
            name,
            sensors.jpeg_image(bag_type, int(file.stem), name, file.read_bytes()),
        )

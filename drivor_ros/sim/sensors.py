"""What the simulated car publishes, by role."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, body_angles, read_rig
from drivor_ros.core.files import shipped_config
from drivor_ros.core.geometry import planar
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.inputs.channels import MAP_TYPE, ODOMETRY
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.messages.basic import Types
from drivor_ros.ros.messages.objects import detections, tracked_objects
from drivor_ros.sim.layout import beside
from drivor_ros.sim.render import Renderer
from drivor_ros.sim.traffic import CAR_SIZE
from drivor_ros.sim.world import VEHICLE, World
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.motion import DT, SPEED, STEERING
from drivor_ros.world.prediction import Kind

FRAME = "map"
WITH_OBJECTS = {"objects.topic": "objects"}  # the setting with which a planner heeds them
_OBJECT_RANGE = 100.0  # [m]
Published = tuple[str, Any]


def default_rig() -> dict[str, Camera]:
    return read_rig(shipped_config("sim_rig.json"))


def mounting_settings(rig: Mapping[str, Camera]) -> dict[str, str]:
    """What TF would say of these cameras, as a node's settings."""
    return {
        f"cameras.{name}.rpy_degrees": "{:.3f} {:.3f} {:.3f}".format(*body_angles(camera.rotation))
        for name, camera in rig.items()
    }


class Tracker(NamedTuple):
    """How the objects that the planner gets differ from the truth."""

    noise: float = 0.0  # the deviation of each position [m] and velocity [m/s], along each axis
    dropouts: float = 0.0  # the share of the objects that each message lacks


PERFECT = Tracker()


class Sensors:
    def __init__(self, world: World, rig: Mapping[str, Camera], tracker: Tracker = PERFECT) -> None:
        self.world, self.rig = world, rig
        self._tracker, self._random = tracker, np.random.default_rng(world.seed)
        self._renderer = Renderer(world.layout, rig, world.seed)

    def photograph(self) -> dict[str, Image]:
        return self._renderer.images(self.world.state[:3], self.world.cars[-1])

    def start(self, types: Types, *, with_tf: bool = True) -> Iterator[Published]:
        """The calibration, the route, and odometry from just before the first frame."""
        stamp, layout = self.world.stamp, self.world.layout
        yield from sensors.camera_infos(types, stamp, self.rig)
        if with_tf:
            yield sensors.mountings(types, stamp, self.rig)
        # The route knows the road and its turns, but nothing of the cars on it.
        line = beside(layout.spine[::4], layout.lane_offset(0))
        yield "route", sensors.route(types, stamp, FRAME, line)
        yield self.odometry(types, earlier=DT)

    def odometry(self, types: Types, earlier: float = 0.0) -> Published:
        state = self.world.state
        yaw_rate = state[SPEED] * math.tan(state[STEERING]) / VEHICLE.wheelbase
        pose = planar(*state[:3]) @ planar(-state[SPEED] * earlier, 0, -yaw_rate * earlier)
        stamp = self.world.stamp - nanoseconds(earlier)
        return ODOMETRY, sensors.odometry(
            types, stamp, FRAME, pose, [state[SPEED]], [0, 0, yaw_rate]
        )

    def cameras(
        self, types: Types, images: Mapping[str, Image], *, jpeg: bool
    ) -> Iterator[Published]:
        stamp = self.world.stamp
        for name, image in images.items():
            if jpeg:
                yield name, sensors.jpeg_image(types, stamp, name, sensors.encode_jpeg(image, 92))
            else:
                yield name, sensors.raw_image(types, stamp, name, image)

    def detections(self, types: Types) -> Published:
        names, boxes, _ = self._near_cars()
        classes = ["car"] * len(names)
        return "objects", detections(types, self.world.stamp, FRAME, names, classes, boxes)

    def objects(self, types: Types) -> Published:
        """In our own message, with their velocities, as the tracker has them."""
        names, boxes, velocities = self._near_cars()
        boxes[:, :2] += self._random.normal(0, self._tracker.noise, velocities.shape)
        velocities += self._random.normal(0, self._tracker.noise, velocities.shape)
        seen = np.flatnonzero(self._random.random(len(names)) >= self._tracker.dropouts)
        names, boxes, velocities = [names[index] for index in seen], boxes[seen], velocities[seen]
        kinds, stamp = [Kind.VEHICLE] * len(names), self.world.stamp
        return "objects", tracked_objects(types, stamp, FRAME, names, kinds, boxes, velocities)

    def map(self, types: Types) -> Published:
        return "map", types(MAP_TYPE)(data=to_geojson(self.world.layout.road_map))

    def _near_cars(self) -> tuple[list[str], Floats, Floats]:
        poses, speeds, _ = self.world.cars[-1]
        distances = np.linalg.norm(poses[:, :2] - self.world.state[:2], axis=1)
        near = np.flatnonzero(distances < _OBJECT_RANGE)
        boxes = np.column_stack([poses[near], np.tile(CAR_SIZE, (len(near), 1))])
        courses = np.column_stack([np.cos(poses[near, 2]), np.sin(poses[near, 2])])
        return [f"car {index}" for index in near], boxes, speeds[near, None] * courses

"""What the simulated car publishes, by role."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, body_angles, read_rig
from drivor_ros.core.files import shipped_config
from drivor_ros.core.geometry import planar
from drivor_ros.core.observation import Command
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.inputs.channels import MAP_TYPE, ODOMETRY
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.messages.basic import Types
from drivor_ros.ros.messages.objects import detections, tracked_objects
from drivor_ros.ros.messages.signals import signals_message
from drivor_ros.sim.car import yaw_rate_of
from drivor_ros.sim.lanes import aspect_of, signal_of, turns_of
from drivor_ros.sim.render import Renderer
from drivor_ros.sim.traffic import Others
from drivor_ros.sim.world import World
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.motion import DT, SPEED
from drivor_ros.world.prediction import Kind
from drivor_ros.world.signals import Lamp

FRAME = "map"
WITH_OBJECTS = {"objects.topic": "objects"}  # the setting with which a planner heeds them
_OBJECT_RANGE = 70.0  # [m]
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
        self.renderer = Renderer(world)
        streets = map(world.town.net.getEdge, world.errand.streets)
        turns = (turn for each in streets for lane in each.getLanes() for turn in turns_of(lane))
        self._signalled_turns = [turn for turn in turns if turn.getTLSID()]

    def photograph(self) -> dict[str, Image]:
        return self.renderer.images(self.rig, self.world.state)

    def start(self, types: Types, *, with_tf: bool = True) -> Iterator[Published]:
        """The calibration, the route, and odometry from just before the first frame."""
        stamp = self.world.stamp
        yield from sensors.camera_infos(types, stamp, self.rig)
        if with_tf:
            yield sensors.mountings(types, stamp, self.rig)
        yield "route", sensors.route(types, stamp, FRAME, self.world.errand.route)
        yield self.odometry(types, earlier=DT)

    def odometry(self, types: Types, earlier: float = 0.0) -> Published:
        state = self.world.state
        yaw_rate = yaw_rate_of(state)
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
        others, boxes = self._in_range()
        classes = ["pedestrian" if kind == Kind.PERSON else "car" for kind in others.kinds]
        return "objects", detections(types, self.world.stamp, FRAME, others.names, classes, boxes)

    def objects(self, types: Types) -> Published:
        """In our own message, with their velocities, as the tracker has them."""
        others, boxes = self._in_range()
        errors = self._random.normal(0, self._tracker.noise, (2, len(boxes), 2))
        boxes[:, :2] += errors[0]
        velocities = others.velocities + errors[1]
        seen = np.flatnonzero(self._random.random(len(boxes)) >= self._tracker.dropouts)
        names, kinds = [others.names[row] for row in seen], others.kinds[seen].tolist()
        return "objects", tracked_objects(
            types, self.world.stamp, FRAME, names, kinds, boxes[seen], velocities[seen]
        )

    def signals(self, types: Types) -> Published:
        """Those of the junctions on the errand. A left turn that has priority gets an arrow."""
        lamps = {}
        for turn in self._signalled_turns:
            letter = self.world.signals[signal_of(turn)]
            has_arrow = letter == "G" and turn.getDirection() == "l"
            lamps[signal_of(turn)] = Lamp(aspect_of(letter), Command.LEFT if has_arrow else None)
        return "signals", signals_message(types, lamps)

    def map(self, types: Types) -> Published:
        return "map", types(MAP_TYPE)(data=to_geojson(self.world.town.road_map))

    def _in_range(self) -> tuple[Others, Floats]:
        others = self.world.others.near(self.world.state, _OBJECT_RANGE)
        return others, np.column_stack([others.poses, others.sizes])

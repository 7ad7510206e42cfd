"""Autoware's dumps as bags, and a model of how its controller treats a trajectory."""

import math
from collections import deque

import numpy as np
from rosbags.interfaces import Nodetype
from ruamel.yaml import YAML

from drivor_ros.bags.types import bag_type, standard_types
from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.geometry import planar_pose, to_local
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND
from drivor_ros.ros.messages import basic
from drivor_ros.settings.file import read_config
from drivor_ros.world.polylines import distance_along, distances_of, interpolate
from support.drives import Motion, calibration, drive

ROUTE = "autoware_planning_msgs/msg/LaneletRoute"
SIGNALS = "autoware_perception_msgs/msg/TrafficLightGroupArray"
OBJECTS = "autoware_perception_msgs/msg/PredictedObjects"
LIMIT = "autoware_internal_planning_msgs/msg/VelocityLimit"
RED, GREEN = 1, 3
[PRESET] = read_config("autoware")
TOPICS = {role: PRESET[f"{role}.topic"] for role in ("odometry", "route", "objects", "signals")}
TOPICS["speed_limit"] = PRESET["autoware.speed_limit_topic"]
for camera in CAMERAS:
    TOPICS[camera] = PRESET[f"cameras.{camera}.topic"]
    TOPICS[f"{camera}_info"] = TOPICS[camera].replace("image_rect_color", "camera_info")


def read_dump(shared, name):
    return YAML(typ="safe").load(shared / f"data/autoware/{name}_topics.yaml")


def message_from(kind, values, types=bag_type):
    fields = {}
    for name, (shape, detail) in standard_types().fielddefs[kind][1]:
        if name not in values:
            continue
        if shape == Nodetype.NAME:
            fields[name] = message_from(detail, values[name], types)
        elif shape != Nodetype.BASE and detail[0][0] == Nodetype.NAME:
            fields[name] = [message_from(detail[0][1], each, types) for each in values[name]]
        else:
            fields[name] = values[name]
    return types(kind)(**fields)


def lights(colours, types=bag_type):
    """By group. As in a real dump, the stamp is on another clock."""
    groups = [
        {"traffic_light_group_id": group, "elements": [{"color": colour, "shape": 1, "status": 2}]}
        for group, colour in colours.items()
    ]
    return message_from(
        SIGNALS, {"stamp": {"sec": 1749114698}, "traffic_light_groups": groups}, types
    )


def start_of(dump):
    return planar_pose(message_from("nav_msgs/msg/Odometry", dump["self_odometry"]).pose.pose)


def events_of(dump, signals=None, frames=6):
    """The car passes the dump's place at 5 m/s, amid its route, objects and signals."""
    events = calibration(NUPLAN_RIG) + [("route", message_from(ROUTE, dump["route"]), 99 * SECOND)]
    for role, message, now in drive(Motion(start=start_of(dump)), frames=frames, odometry_rate=10):
        events.append((role, message, now))
        if role == "odometry":
            message.header.frame_id, message.child_frame_id = "map", "/base_link"
            objects = message_from(OBJECTS, dump["dynamic_object"])
            objects.header = basic.header(bag_type, now, "map")
            events.append(("objects", objects, now))
            events.append(
                ("signals", signals or message_from(SIGNALS, dump["traffic_signal"]), now)
            )
    return events


def table_of(trajectory):
    """Rows of time, x, y, heading, speed and acceleration."""
    return np.array(
        [
            (
                point.time_from_start.sec + point.time_from_start.nanosec / SECOND,
                *planar_pose(point.pose),
                point.longitudinal_velocity_mps,
                point.acceleration_mps2,
            )
            for point in trajectory.points
        ]
    )


class ControllerModel:
    """Our reading of its default controllers, at 10 Hz: they go by places, not by times."""

    def __init__(self):
        self.is_stopped, self._ends = True, deque(maxlen=11)

    def command(self, trajectory, pose, speed):
        """An acceleration, and a point to steer for, in the car's frame."""
        table = table_of(trajectory)
        distances, self_at = distances_of(table[:, 1:3]), pose[None, :2].copy()
        here = distance_along(table[:, 1:3].copy(), self_at)[0]
        to_the_stop = distances[np.argmax(table[:, 4] < 1e-3)] - here
        self._ends.append(table[-1, 1:3])
        end_is_steady = all(math.dist(end, self._ends[-1]) <= 0.3 for end in self._ends)
        if self.is_stopped:
            self.is_stopped = not (to_the_stop > 0.5 and (end_is_steady or speed > 1e-3))
        elif speed < 0.01 and to_the_stop < 0.49:
            self.is_stopped = True
        target_speed, acceleration = interpolate(table[:, 4:], distances, here + 0.1 * speed)
        acceleration += np.clip(target_speed - speed, -1, 1)
        if to_the_stop < 0.49:
            acceleration = -np.clip(speed**2 / (2 * max(to_the_stop, 0.01)), 0.3, 3.4)
        aim = to_local(pose, interpolate(table[:, 1:4], distances, here + 2 + 0.4 * speed))
        return -3.4 if self.is_stopped else acceleration, aim

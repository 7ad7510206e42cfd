"""A driver for the node's benchmark: `python -m ... ROLE ENCODING START SECONDS SEED`.

The role is a camera; or `odometry`, with the map and the calibration; or `tracker`, for the objects
and the signals; or `odometry,tracker`. The car set off at START [ns]. A camera prints the stamp of
each message that it has published to a subscriber.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from drivor_ros.benchmark import vehicle
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.channels import channels
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.session import ros_node
from drivor_ros.ros.types import ros_type
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import WITH_OBJECTS, mounting_settings

NAMESPACE = "/bench"
SETTINGS = {**WITH_OBJECTS, **mounting_settings(vehicle.rig())}  # the node's
_TOPICS = {c.role: c.full_name(NAMESPACE) for c in channels(Settings().updated(SETTINGS), CAMERAS)}
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ODOMETRY_PERIOD = SECOND // 50


def main(role: str, encoding: str, start: int, seconds: float, seed: int) -> None:
    with ros_node(f"{role.replace(',', '_')}_driver") as node, suppress(KeyboardInterrupt):
        if role in CAMERAS:
            _send_pictures(node, role, encoding, seconds, seed)
        else:
            _send_the_rest(node, role.split(","), start, seconds)


def _send_pictures(node: Node, camera: str, encoding: str, seconds: float, seed: int) -> None:
    pictures = vehicle.pictures(ros_type, camera, encoding, seed)
    topic = _TOPICS[camera] + ("/compressed" if encoding == "jpeg" else "")
    publisher = node.create_publisher(type(pictures[0]), topic, qos_profile_sensor_data)
    stamps = _ticks(vehicle.PERIOD, seconds, lag=CAMERAS.index(camera) * vehicle.CAMERA_LAG)
    for stamp, picture in zip(stamps, cycle(pictures)):
        picture.header.stamp = basic.time(ros_type, stamp)
        is_heard = publisher.get_subscription_count()
        publisher.publish(picture)
        if is_heard:
            print(stamp, flush=True)


def _send_the_rest(node: Node, roles: list[str], start: int, seconds: float) -> None:
    publishers = {}

    def send(role: str, message: Any, qos: QoSProfile = qos_profile_sensor_data) -> None:
        if role not in publishers:
            publishers[role] = node.create_publisher(type(message), _TOPICS[role], qos)
        publishers[role].publish(message)

    if "odometry" in roles:
        send("map", vehicle.street(ros_type), _LATCHED)
    infos = sensors.camera_infos(ros_type, start, vehicle.rig())
    for stamp in _ticks(_ODOMETRY_PERIOD, seconds):
        is_a_frame = stamp % vehicle.PERIOD == 0
        if "odometry" in roles:
            send("odometry", vehicle.odometry(ros_type, stamp, start))
            for role, info in infos if is_a_frame else ():
                send(role, info)
        if "tracker" in roles and is_a_frame:
            send("objects", vehicle.objects(ros_type, stamp, start))
            send("signals", vehicle.signals(ros_type))


def _ticks(period: int, seconds: float, lag: int = 0) -> Iterator[int]:
    """Stamps from one trigger for all the drivers, each when it is `lag` [ns] old."""
    end = time.time_ns() + seconds * SECOND
    while (now := time.time_ns() - lag) < end:
        stamp = now - now % period + period
        time.sleep((stamp - now) / SECOND)
        yield stamp


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]), int(sys.argv[5]))

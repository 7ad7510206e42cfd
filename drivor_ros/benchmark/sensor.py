"""A camera or odometry driver for the node's benchmark: `python -m ... ROLE SECONDS`.

It prints the stamp of each message that it has published to a subscriber.
"""

import sys
import time
from contextlib import suppress

import numpy as np
from rclpy.qos import qos_profile_sensor_data

from drivor_ros.core.geometry import planar
from drivor_ros.core.stamps import SECOND
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.session import ros_node
from drivor_ros.ros.types import ros_type

NAMESPACE = "/bench"
_SPEED = 5.0  # [m/s]


def main(role: str, seconds: float) -> None:
    is_camera = role != "odometry"
    period, start = SECOND // (10 if is_camera else 50), time.time_ns()
    random = np.random.default_rng(list(role.encode()))
    blocks = random.integers(0, 255, (9, 16, 3), np.uint8)
    image = sensors.raw_image(ros_type, 0, role, np.kron(blocks, np.ones((120, 120, 1), np.uint8)))
    pixels = np.frombuffer(image.data, np.uint8).reshape(1080, 1920, 3)
    kind = type(image) if is_camera else ros_type("nav_msgs/msg/Odometry")
    with ros_node(f"{role}_driver") as node, suppress(KeyboardInterrupt):
        topic = f"{NAMESPACE}/camera/{role}/image" if is_camera else f"{NAMESPACE}/odom"
        publisher = node.create_publisher(kind, topic, qos_profile_sensor_data)
        while (now := time.time_ns()) < start + seconds * SECOND:
            stamp = now - now % period + period  # one trigger for all the cameras
            time.sleep((stamp - now) / SECOND)
            if is_camera:
                row, column = random.integers(0, 960), random.integers(0, 1800)
                pixels[row : row + 120, column : column + 120] = random.integers(0, 255, 3)  # alive
                message, image.header.stamp = image, basic.time(ros_type, stamp)
            else:
                where = planar(_SPEED * (stamp - start) / SECOND, 0, 0)
                message = sensors.odometry(ros_type, stamp, "odom", where, [_SPEED], [])
            heard = publisher.get_subscription_count()
            publisher.publish(message)
            if heard:
                print(stamp, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))

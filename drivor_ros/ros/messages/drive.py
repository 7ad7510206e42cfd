"""The follower's commands."""

import math
from typing import Any

from drivor_ros.following.control import Drive
from drivor_ros.ros.messages.basic import Types, header, vector

TWIST_TYPE = "geometry_msgs/msg/TwistStamped"
ACKERMANN_TYPE = "ackermann_msgs/msg/AckermannDriveStamped"


def twist_message(types: Types, stamp: int, frame: str, drive: Drive, wheelbase: float) -> Any:
    yaw_rate = drive.speed * math.tan(drive.steering) / wheelbase
    twist = types("geometry_msgs/msg/Twist")(
        linear=vector(types, x=drive.speed), angular=vector(types, z=yaw_rate)
    )
    return types(TWIST_TYPE)(header=header(types, stamp, frame), twist=twist)


def ackermann_message(types: Types, stamp: int, frame: str, drive: Drive) -> Any:
    """Its rates stay 0, for 'as quickly as possible': the commands are limited already."""
    command = types("ackermann_msgs/msg/AckermannDrive")(
        speed=float(drive.speed), steering_angle=float(drive.steering)
    )
    return types(ACKERMANN_TYPE)(header=header(types, stamp, frame), drive=command)

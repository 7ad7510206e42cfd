"""rosbags' messages, from any ROS, to rclpy's."""

import array
from typing import Any

import numpy as np

from drivor_ros.ros.types import ros_type


def to_rclpy(message: Any, kind: str | None = None) -> Any:
    converted = ros_type(kind or message.__msgtype__)()
    for name in converted.get_fields_and_field_types():
        # ROS 1 spells CameraInfo's matrices in capitals.
        value = getattr(message, name if hasattr(message, name) else name.upper())
        if isinstance(value, np.ndarray) and value.dtype == np.uint8:
            value = array.array("B", value.tobytes())
        elif isinstance(value, np.ndarray):
            value = value.tolist()
        elif isinstance(value, list):
            value = [to_rclpy(item) if hasattr(item, "__msgtype__") else item for item in value]
        elif hasattr(value, "__msgtype__"):
            value = to_rclpy(value)
        setattr(converted, name, value)
    return converted

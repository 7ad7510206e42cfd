"""`autoware_planning_msgs/Trajectory`."""

import math
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.planning.trajectory import STEP, Trajectory
from drivor_ros.ros.messages.basic import Types, duration, header, poses

TRAJECTORY_TYPE = "autoware_planning_msgs/msg/Trajectory"
# Autoware takes directions from neighbouring points, so it needs several, and distinct ones.
_MIN_SPACING = 0.01  # [m]
_MIN_POINTS = 3
_PADDING = 0.1  # [m] between added points, all of speed 0


def distinct_points(trajectory: Trajectory) -> Floats:
    """Rows of time, x, y, heading, speed, acceleration and yaw rate."""
    motion = trajectory.speeds, trajectory.accelerations, trajectory.yaw_rates
    first, *rest = np.column_stack([trajectory.times, trajectory.poses, *motion])
    kept = [first]
    for row in rest:
        last = kept[-1]
        if (row[1:3] - last[1:3]) @ (math.cos(last[3]), math.sin(last[3])) >= _MIN_SPACING:
            kept.append(row)
        elif row[4] <= 0:  # the car stops at the point that stays
            last[4:] = 0.0
    while len(kept) < _MIN_POINTS:
        time, x, y, heading = kept[-1][:4]
        ahead = x + _PADDING * math.cos(heading), y + _PADDING * math.sin(heading)
        kept.append(np.array([time + STEP, *ahead, heading, 0.0, 0.0, 0.0]))
    return np.array(kept)


def trajectory_message(
    types: Types, trajectory: Trajectory, origin: Floats, stamp: int, frame: str, wheelbase: float
) -> Any:
    rows, point = distinct_points(trajectory), types("autoware_planning_msgs/msg/TrajectoryPoint")
    placed = zip(rows.tolist(), poses(types, origin, rows[:, 1:4]), strict=True)
    return types(TRAJECTORY_TYPE)(
        header=header(types, stamp, frame),
        points=[
            point(
                time_from_start=duration(types, time),
                pose=where,
                longitudinal_velocity_mps=speed,
                acceleration_mps2=acceleration,
                heading_rate_rps=yaw_rate,
                front_wheel_angle_rad=math.atan2(wheelbase * yaw_rate, max(speed, 0.5)),
            )
            for (time, _, _, _, speed, acceleration, yaw_rate), where in placed
        ],
    )

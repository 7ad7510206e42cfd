"""`autoware_planning_msgs/Trajectory`, for a plan and for its withdrawal."""

import math
from typing import Any

from drivor_ros.core.arrays import Floats
from drivor_ros.core.stamps import SECOND
from drivor_ros.pipeline.results import Decision, Withdrawal
from drivor_ros.planning.trajectory import brake_along
from drivor_ros.ros.autoware_points import HEADING, X, autoware_points
from drivor_ros.ros.messages.basic import Types, duration, header, poses
from drivor_ros.settings.schema import Settings

TRAJECTORY_TYPE = "autoware_planning_msgs/msg/Trajectory"
_CREEPING = 0.5  # [m/s] below it, a yaw rate says little about the steering


def trajectory_message(types: Types, decision: Decision, settings: Settings) -> Any:
    capture, plan = decision.capture, decision.plan
    points = autoware_points(plan.trajectory, plan.proposed.poses)
    stamped = header(types, capture.stamp, capture.ego.frame)
    return _message(types, stamped, points, capture.ego.pose, settings)


def braking_message(types: Types, withdrawal: Withdrawal, now: int, settings: Settings) -> Any:
    """What is left at `now` [ns] of the braking that began with the withdrawal."""
    capture, plan = withdrawal.last.capture, withdrawal.last.plan
    begun, elapsed = ((stamp - capture.stamp) / SECOND for stamp in (withdrawal.stamp, now))
    braking = brake_along(plan.trajectory, begun, elapsed, settings.autoware.braking)
    points = autoware_points(braking, plan.proposed.poses)
    return _message(
        types, header(types, now, withdrawal.frame), points, withdrawal.origin, settings
    )


def _message(types: Types, stamped: Any, points: Floats, origin: Floats, settings: Settings) -> Any:
    point, wheelbase = (
        types("autoware_planning_msgs/msg/TrajectoryPoint"),
        settings.vehicle.wheelbase,
    )
    placed = zip(points.tolist(), poses(types, origin, points[:, X : HEADING + 1]), strict=True)
    return types(TRAJECTORY_TYPE)(
        header=stamped,
        points=[
            point(
                time_from_start=duration(types, time),
                pose=where,
                longitudinal_velocity_mps=speed,
                acceleration_mps2=acceleration,
                heading_rate_rps=yaw_rate,
                front_wheel_angle_rad=math.atan2(wheelbase * yaw_rate, max(speed, _CREEPING)),
            )
            for (time, _, _, _, speed, acceleration, yaw_rate), where in placed
        ],
    )

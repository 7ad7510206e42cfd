"""`nav_msgs/Path` and `drivor_ros/Plan`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.plan import Plan, Remark, Slowing
from drivor_ros.planning.trajectory import TIME_COUNT
from drivor_ros.ros.messages.basic import Types, blank_pose, header, pose, set_poses, vector

PATH_TYPE = "nav_msgs/msg/Path"
PLAN_TYPE = "drivor_ros/msg/Plan"


def path_message(types: Types, decision: Decision) -> Any:
    return set_path(blank_path(types), decision)


def blank_path(types: Types) -> Any:
    """The node fills one again and again: rclpy takes a millisecond to make its parts."""
    stamped = types("geometry_msgs/msg/PoseStamped")
    steps = [
        stamped(header=header(types, 0, ""), pose=blank_pose(types)) for _ in range(TIME_COUNT)
    ]
    return types(PATH_TYPE)(header=header(types, 0, ""), poses=steps)


def set_path(path: Any, decision: Decision) -> Any:
    stamp, ego, trajectory = decision.capture.stamp, decision.capture.ego, decision.plan.trajectory
    set_poses([step.pose for step in path.poses], ego.pose, trajectory.poses)
    for part, offset in zip([path, *path.poses], [0, *trajectory.times.tolist()], strict=True):
        head = part.header
        head.frame_id = ego.frame
        head.stamp.sec, head.stamp.nanosec = divmod(stamp + nanoseconds(offset), SECOND)
    return path


def plan_message(
    types: Types, decision: Decision, timings: Mapping[str, float], checkpoint: str, sha256: str
) -> Any:
    capture, plan = decision.capture, decision.plan
    candidate, timing = types("drivor_ros/msg/Candidate"), types("drivor_ros/msg/Timing")
    axes = plan.candidates.transpose(0, 2, 1)
    rows = zip(axes, plan.sub_scores, plan.totals.tolist(), plan.faults, plan.remarks, strict=True)
    return types(PLAN_TYPE)(
        header=header(types, capture.stamp, capture.ego.frame),
        origin=pose(types, capture.ego.pose),
        candidates=[
            candidate(
                x=x,
                y=y,
                heading=heading,
                sub_scores=scores,
                total=total,
                discarded=fault,
                **remark._asdict(),
            )
            for (x, y, heading), scores, total, fault, remark in rows
        ],
        selected=-1 if decision.withheld else plan.selected,
        withdrawn=str(decision.withheld or ""),
        selected_by=plan.selected_by,
        last_is_searched=plan.last_is_searched,
        collision_likely=plan.collision_likely,
        speeds=plan.trajectory.speeds.tolist(),
        accelerations=plan.trajectory.accelerations.tolist(),
        style=plan.style,
        weights=list(plan.weights),
        command=capture.command.value,
        command_source=capture.command_source,
        ego_velocity=vector(types, *capture.ego.velocity),
        ego_acceleration=vector(types, *capture.ego.acceleration),
        timings=[timing(stage=stage, seconds=seconds) for stage, seconds in timings.items()],
        checkpoint=checkpoint,
        checkpoint_sha256=sha256,
        slowed_by=plan.slowing.reason if plan.slowing else "",
        distances=plan.slowing.distances.tolist() if plan.slowing else [],
        stop_distance=float(plan.slowing.stop) if plan.slowing else math.inf,
    )


def read_plan(message: Any) -> Plan | None:
    """The inverse of `plan_message`. None for a withdrawal."""
    if message.selected < 0:
        return None
    slowing = None
    if getattr(message, "slowed_by", ""):  # a plan recorded by 0.1.0 has no such field, nor remarks
        timing = np.array(message.distances), np.array(message.speeds)
        slowing = Slowing(message.slowed_by, *timing, message.stop_distance)
    return Plan(
        speed=message.ego_velocity.x,
        candidates=np.array([np.column_stack([c.x, c.y, c.heading]) for c in message.candidates]),
        last_is_searched=message.last_is_searched,
        faults=[candidate.discarded for candidate in message.candidates],
        remarks=[
            Remark._make(getattr(candidate, name, "") for name in Remark._fields)
            for candidate in message.candidates
        ],
        sub_scores=np.array([candidate.sub_scores for candidate in message.candidates]),
        totals=np.array([candidate.total for candidate in message.candidates]),
        style=message.style,
        weights=tuple(map(float, message.weights)),
        selected=message.selected,
        selected_by=message.selected_by,
        collision_likely=message.collision_likely,
        slowing=slowing,
    )


def withdrawn_path(types: Types, stamp: int, frame: str) -> Any:
    return types(PATH_TYPE)(header=header(types, stamp, frame))


def withdrawn_plan(types: Types, stamp: int, frame: str, reason: str) -> Any:
    return types(PLAN_TYPE)(header=header(types, stamp, frame), selected=-1, withdrawn=reason)

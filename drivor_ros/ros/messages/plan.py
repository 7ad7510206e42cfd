"""`nav_msgs/Path` and `drivor_ros/Plan`."""

from collections.abc import Mapping
from typing import Any

from drivor_ros.core.problems import Problem
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.pipeline.supervisor import Planned
from drivor_ros.ros.messages.basic import Types, header, pose, poses, vector

PATH_TYPE = "nav_msgs/msg/Path"
PLAN_TYPE = "drivor_ros/msg/Plan"


def path_message(types: Types, planned: Planned) -> Any:
    stamp, ego, trajectory = planned.capture.stamp, planned.capture.ego, planned.plan.trajectory
    stamped = types("geometry_msgs/msg/PoseStamped")
    placed = zip(trajectory.times.tolist(), poses(types, ego.pose, trajectory.poses), strict=True)
    return types(PATH_TYPE)(
        header=header(types, stamp, ego.frame),
        poses=[
            stamped(header=header(types, stamp + nanoseconds(offset), ego.frame), pose=where)
            for offset, where in placed
        ],
    )


def plan_message(
    types: Types, planned: Planned, timings: Mapping[str, float], checkpoint: tuple[str, str]
) -> Any:
    """`checkpoint` is its name and hash."""
    capture, plan = planned.capture, planned.plan
    candidate, timing = types("drivor_ros/msg/Candidate"), types("drivor_ros/msg/Timing")
    axes = plan.candidates.transpose(0, 2, 1)
    rows = zip(axes, plan.sub_scores, plan.totals.tolist(), plan.faults, strict=True)
    return types(PLAN_TYPE)(
        header=header(types, capture.stamp, capture.ego.frame),
        origin=pose(types, capture.ego.pose),
        candidates=[
            candidate(x=x, y=y, heading=heading, sub_scores=scores, total=total, discarded=fault)
            for (x, y, heading), scores, total, fault in rows
        ],
        selected=plan.selected,
        selected_by=plan.selected_by,
        last_is_searched=plan.proposals.searched is not None,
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
        checkpoint=checkpoint[0],
        checkpoint_sha256=checkpoint[1],
    )


def withdrawn_path(types: Types, now: int, frame: str) -> Any:
    return types(PATH_TYPE)(header=header(types, now, frame))


def withdrawn_plan(types: Types, now: int, frame: str, reason: Problem) -> Any:
    return types(PLAN_TYPE)(header=header(types, now, frame), selected=-1, withdrawn=str(reason))

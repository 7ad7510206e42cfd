"""Brings the rear axle to rest at the end of the route."""

from drivor_ros.planning.context import Context
from drivor_ros.planning.slowing import FIRM, Bound
from drivor_ros.planning.trajectory import Trajectory
from drivor_ros.settings.schema import Settings

GOAL = "goal"


def goal(line: Trajectory, context: Context, settings: Settings) -> list[Bound]:
    if context.to_the_goal is None:
        return []
    return [Bound(GOAL, stop=context.to_the_goal, hardest=FIRM)]

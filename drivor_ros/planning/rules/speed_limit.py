"""Keeps to `speed_limit`. A car that is too fast brakes gently."""

from drivor_ros.planning.context import Context
from drivor_ros.planning.slowing import Bound
from drivor_ros.planning.trajectory import Trajectory
from drivor_ros.settings.schema import Settings


def speed_limit(line: Trajectory, context: Context, settings: Settings) -> list[Bound]:
    if line.speeds.max() <= settings.speed_limit:
        return []
    return [Bound("speed limit", speed=settings.speed_limit)]

"""Brings the front bumper to rest before the first stop line on its way."""

import numpy as np

from drivor_ros.core.geometry import extended, to_local, to_parent, wrap
from drivor_ros.planning.context import Context
from drivor_ros.planning.slowing import HARD, Bound
from drivor_ros.planning.trajectory import Trajectory
from drivor_ros.settings.schema import Settings

_SHORT_OF_IT = 0.75  # [m] where the bumper is to rest
_OVERRUN = 1.0  # [m] a car whose bumper is no further past the line still waits at it
_HALF_WIDTH = 3.0  # [m] to either side of a line's pose
_FACING = np.radians(70)  # at most, between the car and a line that is meant for it
_RUN_OUT = 1000.0  # [m] a line beyond the plan's end must bound the speed now


def stop_lines(line: Trajectory, context: Context, settings: Settings) -> list[Bound]:
    if context.stop_lines is None or not len(context.stop_lines):
        return []
    axles = np.vstack([(-_OVERRUN, 0, 0), extended(line.poses, _RUN_OUT)])
    distances = np.concatenate([[-_OVERRUN], line.distances, [line.distances[-1] + _RUN_OUT]])
    bumpers = to_parent(axles, np.array([settings.vehicle.front, 0, 0]))
    seen = to_local(context.stop_lines[:, None], bumpers)  # (K, 43, 3) from each stop line
    which, step = np.nonzero((seen[:, :-1, 0] <= 0) & (seen[:, 1:, 0] > 0))
    before, after = seen[which, step], seen[which, step + 1]
    share = before[:, 0] / (before[:, 0] - after[:, 0])
    aside = before[:, 1] + share * (after[:, 1] - before[:, 1])
    is_ours = (np.abs(aside) <= _HALF_WIDTH) & (np.abs(wrap(after[:, 2])) <= _FACING)
    if not is_ours.any():
        return []
    crossings = distances[step] + share * np.diff(distances)[step]
    return [Bound("stop line", stop=float(crossings[is_ours].min()) - _SHORT_OF_IT, hardest=HARD)]

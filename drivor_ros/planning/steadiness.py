"""How far a plan departs from the one before it."""

import numpy as np

from drivor_ros.geometry import to_local, to_parent
from drivor_ros.observation import POSE_COUNT, POSE_INTERVAL, Floats

_TIMES = np.arange(POSE_COUNT + 1) * POSE_INTERVAL


def sideways_jump(
    candidates: Floats, pose: Floats, previous: Floats, previous_pose: Floats, elapsed: float
) -> Floats:
    """[m] (...) the farthest that candidates (..., 8, 3) lie to the side of the previous plan.

    Poses (3,) are the car's, in a fixed frame. Both plans are compared at the same moments, as far
    as both reach, so that going faster or slower along the same line is no jump.
    """
    knots = to_local(pose, to_parent(previous_pose, np.vstack([np.zeros(3), previous])))
    knots[:, 2] = np.unwrap(knots[:, 2])
    shared = _TIMES[1:] + elapsed <= _TIMES[-1]
    before = np.column_stack([np.interp(_TIMES[1:][shared] + elapsed, _TIMES, k) for k in knots.T])
    now = candidates[..., shared, :]
    # Across the mean heading, two points of one arc have no offset.
    between = np.exp(1j * now[..., 2]) + np.exp(1j * before[:, 2])
    offsets = (now[..., :2] - before[:, :2]) @ (1, 1j) * np.exp(-1j * np.angle(between))
    return np.abs(offsets.imag).max(axis=-1)

"""Finds odometry that says that the car stands, while every camera sees the world go by.

Passing traffic moves the edges in one or two cameras, for a moment. Driving moves most of them,
in all cameras, and goes on.
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.checks.glance import Glance
from drivor_ros.inputs.ego import EgoState

_AT_REST, _NOT_TURNING = 0.05, 0.01  # [m/s], [rad/s]
_LAG = SECOND * 95 // 100  # between the pictures that are compared
_EDGE = 0.12  # of a picture's contrast
_MOVED = 0.4  # of an edge's height
_LEAST_EDGES = 5  # cells
_LEAST_CAMERAS = 3  # fewer could all face one passing train
# The share of its edges that has moved in the stillest camera, in every frame for that long.
_IN_DOUBT, _BEYOND_DOUBT = 0.3, 0.5
_LASTING = 3 * SECOND // 2


class _Seen(NamedTuple):
    stamp: int  # [ns]
    glances: Mapping[str, Glance]


class StuckOdometryWatch:
    def __init__(self) -> None:
        self._at_rest: deque[_Seen] = deque()
        self._shares: deque[tuple[int, float]] = deque()  # by stamp

    def update(self, glances: Mapping[str, Glance], stamp: int, ego: EgoState) -> Problem | None:
        """A warning, or where the cameras agree beyond doubt, an error."""
        if math.hypot(*ego.velocity) > _AT_REST or abs(ego.yaw_rate) > _NOT_TURNING:
            self._at_rest.clear()
            self._shares.clear()
            return None
        self._at_rest.append(_Seen(stamp, glances))
        while len(self._at_rest) > 1 and stamp - self._at_rest[1].stamp >= _LAG:
            self._at_rest.popleft()
        earlier = self._at_rest[0]
        if stamp - earlier.stamp < _LAG:
            return None
        share = min(_moved_share(earlier.glances[name], glances[name]) for name in glances)
        self._shares.append((stamp, share))
        while len(self._shares) > 1 and stamp - self._shares[1][0] >= _LASTING:
            self._shares.popleft()

        least = min(share for _, share in self._shares)
        if stamp - self._shares[0][0] < _LASTING or least < _IN_DOUBT:
            return None
        is_certain = least >= _BEYOND_DOUBT and len(glances) >= _LEAST_CAMERAS
        detail = "it says that the car stands, but the pictures of all cameras move"
        return Problem(Cause.STUCK_ODOMETRY if is_certain else Cause.ODOMETRY_IN_DOUBT, detail)


def _moved_share(earlier: Glance, later: Glance) -> float:
    """Of the earlier picture's upright edges. The horizon stays, whatever the car does."""
    before, after = (each.normalised[:, 2:] - each.normalised[:, :-2] for each in (earlier, later))
    heights = np.abs(before)
    edges = heights > _EDGE * (earlier.normalised.max() - earlier.normalised.min())
    count = np.count_nonzero(edges)
    moved = np.count_nonzero(edges & (np.abs(after - before) > _MOVED * heights))
    return moved / count if count >= _LEAST_EDGES else 0.0

"""Where the front bumper crosses lines that lie across the road."""

import math

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.planning.lines import COS, DISTANCE, SIN, X, Y

SHORT_OF_IT = 0.75  # [m] before a line, the bumper is to rest
OVERRUN = 1.0  # [m] a car that has slid no further over a line still waits at it
_FACING = math.cos(math.radians(70))  # between the car and a line that is meant for it


@compiled
def stops_before(lines: Floats, barriers: Floats, front: float) -> Floats:
    """(N,) [m] where the rear axle must rest for the first barrier on each line; or infinity.

    `barriers` (K, 5) are poses that face the way of travel, and their reach to left and right.
    """
    stops = np.full(len(lines), np.inf)
    for x, y, heading, left, right in barriers:
        cos, sin = math.cos(heading), math.sin(heading)
        for n in range(len(lines)):
            # The bumper in the barrier's frame, from a little behind its present place on.
            distance = -OVERRUN
            ahead = (front - OVERRUN - x) * cos - y * sin
            aside = -y * cos - (front - OVERRUN - x) * sin
            for k in range(lines.shape[1]):
                dx = lines[n, k, X] + front * lines[n, k, COS] - x
                dy = lines[n, k, Y] + front * lines[n, k, SIN] - y
                next_ahead, next_aside = dx * cos + dy * sin, dy * cos - dx * sin
                facing = lines[n, k, COS] * cos + lines[n, k, SIN] * sin
                if ahead <= 0 < next_ahead and facing >= _FACING:
                    share = ahead / (ahead - next_ahead)
                    if -right <= aside + share * (next_aside - aside) <= left:
                        crossing = distance + share * (lines[n, k, DISTANCE] - distance)
                        stops[n] = min(stops[n], crossing - SHORT_OF_IT)
                distance, ahead, aside = lines[n, k, DISTANCE], next_ahead, next_aside
    return stops

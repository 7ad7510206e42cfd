"""Among candidates of about the same pace, prefers those that keep near the lane's centre."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.planning.context import Context
from drivor_ros.planning.lines import place_at
from drivor_ros.planning.ranking import Cost, Ranking, Verdict
from drivor_ros.settings.schema import Settings
from drivor_ros.world.polylines import distances_from, distances_of

_LOOK_AHEAD, _LEAST_LOOK_AHEAD = 2.0, 8.0  # [s], [m]
_SHARES = np.linspace(0.25, 1, 4)  # of the look-ahead, at which a candidate is measured
# Of the way from the rear axle to the bumper. With that point on the centre, the front swings out
# of a bend about as far as the rear cuts into it.
_GUIDED = 0.6
_SAME_PACE, _SAME_REACH = 0.06, 0.5  # a share of the distance in 4 s, and [m] more


def lane_keeping(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if context.map is None or context.map.line is None or not settings.lane_keeping:
        return
    distances = _SHARES * max(_LOOK_AHEAD * context.speed, _LEAST_LOOK_AHEAD)
    points = _guided_points(ranking.lines, distances, _GUIDED * settings.vehicle.front)
    centre = (context.map.line if context.map.next_lane is None else context.map.next_lane)[:, :2]
    centre = centre[distances_of(centre) < distances[-1] + 2 * _LEAST_LOOK_AHEAD]
    offsets = distances_from(centre, points).reshape(-1, len(_SHARES)).mean(axis=1)
    # Only the excess over its peers counts, or standing still would be the way to keep a lane.
    reaches = ranking.timing.distances[:, -1]
    are_peers = np.abs(reaches - reaches[:, None]) <= _SAME_PACE * reaches[:, None] + _SAME_REACH
    are_peers &= (ranking.merits > -np.inf) | np.eye(len(reaches), dtype=bool)
    excess = offsets - np.where(are_peers, offsets, np.inf).min(axis=1)
    yield Cost("lane keeping", settings.lane_keeping * excess)


@compiled
def _guided_points(lines: Floats, distances: Floats, ahead: float) -> Floats:
    """(N x K, 2) so far `ahead` [m] of the rear axle, when that is at `distances` (K,)."""
    points = np.empty((len(lines), len(distances), 2))
    for n in range(len(lines)):
        for k in range(len(distances)):
            x, y, cos, sin = place_at(lines[n], distances[k])
            points[n, k, 0], points[n, k, 1] = x + ahead * cos, y + ahead * sin
    return points.reshape(-1, 2)

"""Stops a candidate before it leaves the mapped road, or else vetoes it."""

import math
from collections.abc import Iterator

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.planning.context import Context
from drivor_ros.planning.lines import Body, car_at
from drivor_ros.planning.ranking import Conflict, Ranking, Verdict, Veto
from drivor_ros.planning.slowing import FIRM, Bound
from drivor_ros.settings.schema import Settings
from drivor_ros.world.polygons import in_any

_OVERHANG = 0.35  # [m] a corner may hang over the edge by so much: maps and poses are not exact
_SHORT_OF_IT = 0.3  # [m]
_EVERY = 2  # steps
_CORNERS = ((1, 1), (1, -1), (-1, -1), (-1, 1))


def road(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if context.map is None:
        return
    half_length, half_width, axle_behind = ranking.body
    body = Body(max(half_length - _OVERHANG, 0.0), max(half_width - _OVERHANG, 0.0), axle_behind)
    distances = ranking.timing.distances[:, ::_EVERY].copy()
    xs, ys = _corners(ranking.lines, distances, body, context.map.pose)
    is_on = np.all(in_any(context.map.drivable, xs, ys).reshape(len(xs), -1, 4), axis=2)  # (21, N)
    # A car that is off the road already is not held there.
    leaves = is_on[:-1] & ~is_on[1:]
    if not (conflicts := np.any(leaves, axis=0)).any():
        return
    rows, last_on = np.arange(len(distances)), leaves.argmax(axis=0)
    stops = np.where(conflicts, distances[rows, last_on] - _SHORT_OF_IT, np.inf)
    yield Conflict(conflicts)
    yield Bound("road's edge", stops=stops, hardest=FIRM)
    beyond = ranking.timing.distances[:, -1] - distances[rows, last_on + 1]
    # Below 1, and so less than that of any collision.
    yield Veto("leaves the road", conflicts & (beyond >= 0), harm=beyond / (np.abs(beyond) + 1))


@compiled
def _corners(lines: Floats, distances: Floats, body: Body, pose: Floats) -> tuple[Floats, Floats]:
    """x and y (times, 4 N) on the map, where the car is at `pose` now."""
    count, times = distances.shape
    xs, ys = np.empty((times, 4 * count)), np.empty((times, 4 * count))
    map_cos, map_sin = math.cos(pose[2]), math.sin(pose[2])
    for n in range(count):
        for k in range(times):
            x, y, cos, sin, half_length, half_width = car_at(lines[n], distances[n, k], body)
            for corner, (forward, left) in enumerate(_CORNERS):
                corner_x = x + forward * half_length * cos - left * half_width * sin
                corner_y = y + forward * half_length * sin + left * half_width * cos
                xs[k, 4 * n + corner] = pose[0] + corner_x * map_cos - corner_y * map_sin
                ys[k, 4 * n + corner] = pose[1] + corner_x * map_sin + corner_y * map_cos
    return xs, ys

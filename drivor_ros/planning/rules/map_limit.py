"""Keeps to the map's speed limits, and slows in time for a lower one ahead."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.slowing import Bound
from drivor_ros.settings.schema import Settings
from drivor_ros.world.ways import REACH

_REASON = "map's speed limit"
_BRAKING = 1.5  # [m/s²] less than gentle, which leaves room to catch up with it
_METRES = np.arange(REACH)


def map_limit(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if context.map is None or not context.map.limits:
        return
    starts, limits = np.transpose(context.map.limits)
    if limits.min() >= ranking.timing.speeds.max():
        return
    if len(limits) == 1:
        yield Bound(_REASON, top_speeds=limits.copy())
        return
    # A limit holds from when the bumper reaches its lane until the rear axle has left that.
    ahead = np.maximum(starts - settings.vehicle.front - _METRES[:, None], 0)
    has_been_left = np.append(starts[1:], np.inf) < _METRES[:, None]
    squares = np.where(has_been_left, np.inf, limits**2 + 2 * _BRAKING * ahead)
    yield Bound(_REASON, top_speeds=np.sqrt(squares.min(axis=1)))

"""Brings the front bumper to rest before the first stop line on its way."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.planning.context import Context
from drivor_ros.planning.crossing import stops_before
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.slowing import HARD, Bound, sooner_if_late
from drivor_ros.settings.schema import Settings

_HALF_WIDTH = 3.0  # [m] to either side of a line's pose


def stop_lines(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if context.stop_lines is None:
        return
    barriers = np.pad(context.stop_lines, ((0, 0), (0, 2)), constant_values=_HALF_WIDTH)
    stops = stops_before(ranking.lines, barriers.astype(np.float64), settings.vehicle.front)
    yield Bound("stop line", stops=sooner_if_late(stops, context.speed), hardest=HARD)

"""Keeps to `speed_limit`, and to Autoware's. A car that is too fast brakes gently."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.slowing import Bound
from drivor_ros.settings.schema import Settings


def speed_limit(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    limit = min(settings.speed_limit, context.external_limit)
    if ranking.proposed_speeds.max() > limit:
        yield Bound("speed limit", top_speeds=np.array([limit]))

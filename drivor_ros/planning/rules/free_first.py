"""Prefers a candidate that is free of conflicts to one that had to be stopped short."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Cost, Ranking, Verdict
from drivor_ros.planning.scores import TTC
from drivor_ros.settings.schema import Settings

_DOUBTED = 0.5  # a sub-score for collision, drivable area or direction


def free_first(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if not ranking.conflicts.any():
        return
    preferred = ~ranking.conflicts
    if ranking.conflicts[ranking.best]:
        # The network may see what the tracker and the map do not: stopping beats such a way out.
        preferred &= (ranking.sub_scores[:, :TTC] >= _DOUBTED).all(axis=1)
    if (ranking.merits[preferred] > -np.inf).any():
        yield Cost("rules", np.where(preferred, 0.0, np.inf))

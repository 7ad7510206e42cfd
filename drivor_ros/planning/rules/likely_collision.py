"""Brakes while the network expects even its safest candidate to collide."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.planning.context import Context, Memory
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.scores import COLLISION
from drivor_ros.planning.slowing import FIRM, Bound
from drivor_ros.settings.schema import Settings

_BRAKES_AFTER, _RELEASES_AFTER = 0.3, 0.5  # [s]
_ROUNDING = 1e-3  # [s]


def likely_collision(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if settings.rules.likely_collision and context.memory.is_braking_in_doubt:
        yield Bound("likely collision", top_speeds=np.zeros(1), hardest=FIRM)


def count_doubt(memory: Memory, sub_scores: Floats, elapsed: float, settings: Settings) -> Memory:
    """After one more frame with these sub-scores (N, 6), `elapsed` [s] after the last."""
    if (sub_scores[:, COLLISION] >= settings.guard.collision_threshold).any():
        clear_for = 0.0 if memory.clear_for is None else memory.clear_for + elapsed
        brakes = memory.is_braking_in_doubt and clear_for < _RELEASES_AFTER - _ROUNDING
        return replace(memory, doubtful_for=None, clear_for=clear_for, is_braking_in_doubt=brakes)
    doubtful_for = 0.0 if memory.doubtful_for is None else memory.doubtful_for + elapsed
    brakes = memory.is_braking_in_doubt or doubtful_for > _BRAKES_AFTER - _ROUNDING
    return replace(memory, doubtful_for=doubtful_for, clear_for=None, is_braking_in_doubt=brakes)

"""The six sub-scores, and the total that ranks candidates."""

import numpy as np
from numpy.typing import ArrayLike

from drivor_ros.core.arrays import Floats

COLLISION, DRIVABLE_AREA, DIRECTION, TTC, PROGRESS, COMFORT = range(6)
_MAX_LOGIT = 80.0  # keeps every probability above 0, so that no total is 0 x -inf


def probabilities(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits.astype(np.float64), -_MAX_LOGIT, _MAX_LOGIT)))


def totals(sub_scores: Floats, weights: ArrayLike) -> Floats:
    """Sub-scores (..., 6) to totals (...). The first three multiply; the last three add."""
    weights = np.asarray(weights, np.float64)
    gates, merits = sub_scores[..., :TTC], sub_scores[..., TTC:]
    return np.asarray(np.log(gates) @ weights[:TTC] + np.log(merits @ weights[TTC:]))

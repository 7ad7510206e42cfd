"""How far a plan departs from the one before it, and a preference for those that do not."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.planning.context import Context, PreviousPlan
from drivor_ros.planning.ranking import Cost, Ranking, Verdict
from drivor_ros.planning.scores import COLLISION, DIRECTION, DRIVABLE_AREA, TTC
from drivor_ros.settings.schema import Settings

_SAFETY = [COLLISION, DRIVABLE_AREA, DIRECTION, TTC]
# A risk is one less a sub-score. Each may exceed the best candidate's by this factor and margin.
_RISK_FACTORS = np.array([3.0, 5.0, 5.0, 5.0])
_RISK_MARGINS = np.array([0.1, 0.2, 0.2, 0.2])
_PULLING_AWAY = 1.5  # [m/s] below it, nothing is preferred
_SPEED_COST = 0.3  # [m² for each m/s] of a change in speed, were comfort the only merit
_TIMES = np.arange(POSE_COUNT + 1) * POSE_INTERVAL


def steadiness(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    previous, weights = context.previous, settings.weights
    if previous is None or not settings.steadiness:
        return
    if np.linalg.norm(previous.poses[0, :2]) < _PULLING_AWAY * POSE_INTERVAL:
        return
    offsets = _offsets(ranking.candidates, previous)
    # Squared, so that small corrections are made at once rather than saved up for one leap.
    costs = np.square(offsets.imag).max(axis=-1)
    # A controller aims for the speed at 1 s. The comfort sub-score cannot see that flit between
    # plans, so the comfort weight acts on it here. A new style is free to take its own speed.
    if previous.weights in (None, weights.values()):
        speed_changes = np.abs(offsets.real[:, 2] - offsets.real[:, 0]) / (2 * POSE_INTERVAL)
        comfort = weights.comfort / (weights.ttc + weights.progress + weights.comfort)
        costs += _SPEED_COST * comfort * speed_changes
    yield Cost("steadiness", np.where(_as_safe(ranking), settings.steadiness * costs, np.inf))


def _as_safe(ranking: Ranking) -> Flags:
    """Which candidates are nearly as safe as the best one."""
    risks = 1 - ranking.sub_scores[:, _SAFETY]
    allowed = np.minimum(risks[ranking.best] * _RISK_FACTORS, risks[ranking.best] + _RISK_MARGINS)
    return np.asarray((risks <= allowed).all(axis=1))


def sideways_jump(candidates: Floats, previous: PreviousPlan) -> Floats:
    """[m] (...) the farthest that candidates (..., 8, 3) lie to the side of the previous plan.

    Going faster or slower along the same line is no jump.
    """
    return np.abs(_offsets(candidates, previous).imag).max(axis=-1)


def _offsets(candidates: Floats, previous: PreviousPlan) -> NDArray[np.complex128]:
    """[m] ahead + 1j x left of the previous plan, at the same moments, as far as both reach."""
    knots = to_parent(previous.origin, np.vstack([np.zeros(3), previous.poses]))
    elapsed = previous.elapsed
    knots[:, 2] = np.unwrap(knots[:, 2])
    shared = _TIMES[1:] + elapsed <= _TIMES[-1]
    before = np.column_stack([np.interp(_TIMES[1:][shared] + elapsed, _TIMES, k) for k in knots.T])
    now = candidates[..., shared, :]
    # Across the mean heading, two points of one arc have no offset.
    between = np.exp(1j * now[..., 2]) + np.exp(1j * before[:, 2])
    return (now[..., :2] - before[:, :2]) @ (1, 1j) * np.exp(-1j * np.angle(between))

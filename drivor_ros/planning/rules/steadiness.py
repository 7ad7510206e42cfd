"""How far a plan departs from the one before it, and a preference for those that do not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.planning.scores import COLLISION, DIRECTION, DRIVABLE_AREA, TTC
from drivor_ros.settings.schema import Settings

MAX_ELAPSED = 1.01  # [s] plans further apart are not consecutive
_SAFETY = [COLLISION, DRIVABLE_AREA, DIRECTION, TTC]
_SAFETY_MARGINS = (0.1, 0.2, 0.2, 0.2)  # how much lower than the best candidate's each may be
_PULLING_AWAY = 1.5  # [m/s] below it, nothing is preferred
_SPEED_COST = 0.3  # [m² for each m/s] of a change in speed, were comfort the only merit
_TIMES = np.arange(POSE_COUNT + 1) * POSE_INTERVAL


class Previous(NamedTuple):
    """The last plan, seen from the present."""

    poses: Floats  # (8, 3) in the car's frame then
    origin: Floats  # (3,) that frame, in the car's frame now
    elapsed: float  # [s]


def previous_plan(poses: Floats, then: Floats, now: Floats, elapsed: float) -> Previous | None:
    """`then` and `now` (3,) are the car's poses in a fixed frame."""
    return Previous(poses, to_local(now, then), elapsed) if 0 < elapsed < MAX_ELAPSED else None


def steady_choice(
    best: int,
    candidates: Floats,
    sub_scores: Floats,
    totals: Floats,
    drivable: NDArray[np.bool_],
    previous: Previous,
    settings: Settings,
) -> int:
    """The candidate to take in place of `best`, once departing from `previous` has its cost."""
    if np.linalg.norm(previous.poses[0, :2]) < _PULLING_AWAY * POSE_INTERVAL:
        return best
    as_safe = (sub_scores[:, _SAFETY] >= sub_scores[best, _SAFETY] - _SAFETY_MARGINS).all(axis=1)
    offsets, weights = _offsets(candidates, previous), settings.weights
    # A controller aims for the speed at 1 s. The comfort sub-score cannot see that flit between
    # plans, so the comfort weight acts on it here.
    speed_changes = np.abs(offsets.real[:, 2] - offsets.real[:, 0]) / (2 * POSE_INTERVAL)
    comfort = weights.comfort / (weights.ttc + weights.progress + weights.comfort)
    # Squared, so that small corrections are made at once rather than saved up for one leap.
    costs = np.square(offsets.imag).max(axis=-1) + _SPEED_COST * comfort * speed_changes
    # A searched trajectory is the best without always having the highest total.
    merits = np.minimum(totals, totals[best]) - settings.steadiness * costs
    return int(np.argmax(np.where(drivable & as_safe, merits, -np.inf)))


def sideways_jump(candidates: Floats, previous: Previous) -> Floats:
    """[m] (...) the farthest that candidates (..., 8, 3) lie to the side of the previous plan.

    Going faster or slower along the same line is no jump.
    """
    return np.abs(_offsets(candidates, previous).imag).max(axis=-1)


def _offsets(candidates: Floats, previous: Previous) -> NDArray[np.complex128]:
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

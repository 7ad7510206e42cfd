"""Searches around the chosen candidate with the network's own scorer (TOAD, arXiv 2606.07170)."""

from collections.abc import Callable

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import wrap
from drivor_ros.core.observation import POSE_INTERVAL, Searched
from drivor_ros.planning.context import Context
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.planning.trajectory import SPEED_INTERVALS

Scorer = Callable[[Floats], Floats]  # candidates (N, 8, 3) to logits (N, 6)
_ROUNDS, _DRAWS, _ELITE = 5, 64, 8
_LEAST_SPREAD = (0.1, 0.025)  # [m/s²], [rad/s]
_STAY_NEAR, _STAY_COMFORTABLE = 0.5, 0.05
# NAVSIM's comfort limits.
_LOWEST, _HIGHEST = (-4.05, -0.95), (2.40, 0.95)  # of the two controls
_FASTEST_CHANGE = (4.13, 1.93)  # of each, in a second
_MOST_SIDEWAYS = 4.89  # [m/s²]


def to_controls(candidates: Floats, speed: float) -> Floats:
    """(..., 8, 3) to acceleration and yaw rate (..., 8, 2)."""
    steps = np.diff(candidates, axis=-2, prepend=0.0)
    speeds = np.linalg.norm(steps[..., :2], axis=-1) / POSE_INTERVAL
    accelerations = np.diff(speeds, prepend=speed) / SPEED_INTERVALS
    return np.stack([accelerations, wrap(steps[..., 2]) / POSE_INTERVAL], axis=-1)


def roll_out(controls: Floats, speed: float) -> Floats:
    """The inverse of `to_controls`, for a car that neither slides nor reverses."""
    turns = controls[..., 1] * POSE_INTERVAL
    headings = np.cumsum(turns, axis=-1)
    steps = _speeds(controls, speed) * POSE_INTERVAL * np.exp(1j * (headings - turns / 2))
    places = np.cumsum(steps, axis=-1)
    return np.stack([places.real, places.imag, headings], axis=-1)


def search(plan: Plan, context: Context, scorer: Scorer, seed: int) -> Searched | None:
    """A trajectory that beats the plan's choice, if one is found. The same seed finds the same."""

    def merit(logits: Floats, controls: Floats) -> Floats:
        total = totals(probabilities(logits), plan.weights)
        return total - _STAY_COMFORTABLE * _discomfort(controls, context)

    controls, random = to_controls(plan.candidates, context.speed), np.random.default_rng(seed)
    start = mean = controls[plan.selected]
    spread = controls[plan.drivable].std(axis=0) / 2
    for _ in range(_ROUNDS):
        draws = random.normal(mean, np.maximum(spread, _LEAST_SPREAD), (_DRAWS, *mean.shape))
        objective = merit(scorer(roll_out(draws, context.speed)), draws)
        objective -= _STAY_NEAR * np.square(draws - start).sum(axis=(1, 2))
        elite = draws[np.argsort(-objective)[:_ELITE]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0)
    # Candidates attend to each other, so a score changes with the batch. Both are therefore
    # scored among the network's own candidates.
    found = roll_out(mean, context.speed)
    logits = scorer(np.concatenate([plan.candidates, found[None]]))[[plan.selected, -1]]
    chosen, searched = merit(logits, np.stack([start, mean]))
    return Searched(found, logits[1]) if searched > chosen else None


def _speeds(controls: Floats, speed: float) -> Floats:
    return np.maximum(speed + np.cumsum(controls[..., 0] * SPEED_INTERVALS, axis=-1), 0)


def _discomfort(controls: Floats, context: Context) -> Floats:
    """The squared excess over the comfort limits, from the car's present controls on."""
    present = np.broadcast_to((context.acceleration, context.yaw_rate), (len(controls), 1, 2))
    changes = np.diff(controls, axis=1, prepend=present) / POSE_INTERVAL
    sideways = _speeds(controls, context.speed) * controls[..., 1]
    excesses = [
        controls - np.clip(controls, _LOWEST, _HIGHEST),
        np.maximum(np.abs(changes) - _FASTEST_CHANGE, 0),
        np.maximum(np.abs(sideways) - _MOST_SIDEWAYS, 0)[..., None],
    ]
    return np.square(np.concatenate(excesses, axis=-1)).sum(axis=(1, 2))

"""Chooses among the network's candidates."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.planning.rules.guard import find_faults
from drivor_ros.planning.rules.steadiness import Previous, steady_choice
from drivor_ros.planning.scores import COLLISION, probabilities, totals
from drivor_ros.planning.trajectory import Trajectory, densify
from drivor_ros.settings.schema import Settings


@dataclass(frozen=True)
class Plan:
    """All of its numbers are finite: a candidate that was not is zeroed, and has a fault."""

    proposals: Proposals  # as the network gave them
    speed: float  # [m/s] the car's
    candidates: Floats  # (N, 8, 3); what the search found comes last
    faults: list[str]  # for each candidate, why the guard discarded it, or ''
    sub_scores: Floats  # (N, 6) predicted, 0 to 1
    totals: Floats  # (N,)
    style: str
    weights: tuple[float, ...]
    selected: int
    selected_by: str  # total, search or steadiness
    collision_threshold: float

    @cached_property
    def trajectory(self) -> Trajectory:
        return densify(self.candidates[self.selected], self.speed)

    @property
    def collision_likely(self) -> bool:
        return bool(self.sub_scores[self.selected, COLLISION] < self.collision_threshold)

    def with_choice(self, selected: int, selected_by: str) -> Self:
        """For a choice that was made elsewhere, and saved or published."""
        return replace(self, selected=selected, selected_by=selected_by)


def choose(
    proposals: Proposals, speed: float, settings: Settings, previous: Previous | None = None
) -> Plan:
    """Raises a `Refusal` if no candidate is drivable.

    The highest total wins, unless the search has found better, or steadiness prefers another.
    """
    candidates, logits = proposals.with_searched()
    faults = find_faults(candidates, logits, speed, settings.guard)
    if all(faults):
        counts = ", ".join(f"{n} x {fault}" for fault, n in Counter(faults).most_common())
        raise Refusal(Cause.NO_CANDIDATE, f"{counts}, at {speed:.1f} m/s")
    candidates, logits = (
        np.where(np.isfinite(values), values, 0.0).astype(np.float64)
        for values in (candidates, logits)
    )
    sub_scores, weights, drivable = (
        probabilities(logits),
        settings.weights.values(),
        np.equal(faults, ""),
    )
    scores = totals(sub_scores, weights)
    selected, reason = int(np.argmax(np.where(drivable, scores, -np.inf))), "total"
    if proposals.searched and drivable[-1]:
        selected, reason = len(candidates) - 1, "search"
    if previous and settings.steadiness:
        ranked = candidates, sub_scores, scores, drivable
        steady = steady_choice(selected, *ranked, previous, settings)
        selected, reason = steady, reason if steady == selected else "steadiness"
    return Plan(
        proposals=proposals,
        speed=speed,
        candidates=candidates,
        faults=faults,
        sub_scores=sub_scores,
        totals=scores,
        style=settings.style,
        weights=weights,
        selected=selected,
        selected_by=reason,
        collision_threshold=settings.guard.collision_threshold,
    )


def rerank(plan: Plan, settings: Settings) -> Plan:
    """The highest total among the network's own candidates, under other weights."""
    return choose(replace(plan.proposals, searched=None), plan.speed, settings)

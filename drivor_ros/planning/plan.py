"""Chooses among the network's candidates."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from drivor_ros.observation import Floats, Proposals
from drivor_ros.planning.guard import find_faults
from drivor_ros.planning.scores import COLLISION, probabilities, totals
from drivor_ros.planning.trajectory import Trajectory, densify
from drivor_ros.problems import Cause, Refusal
from drivor_ros.settings.schema import Settings


@dataclass(frozen=True)
class Plan:
    """All of its numbers are finite: a candidate that was not is zeroed, and has a fault."""

    proposals: Proposals  # as the network gave them
    speed: float  # [m/s] the car's
    candidates: Floats  # (N, 8, 3)
    faults: list[str]  # for each candidate, why the guard discarded it, or ''
    sub_scores: Floats  # (N, 6) predicted, 0 to 1
    totals: Floats  # (N,)
    style: str
    weights: tuple[float, ...]
    selected: int
    trajectory: Trajectory
    collision_likely: bool


def choose(proposals: Proposals, speed: float, settings: Settings) -> Plan:
    """The drivable candidate with the highest total. Raises a `Refusal` if there is none."""
    faults = find_faults(proposals.candidates, proposals.logits, speed, settings.guard)
    if all(faults):
        counts = ", ".join(f"{n} x {fault}" for fault, n in Counter(faults).most_common())
        raise Refusal(Cause.NO_CANDIDATE, f"{counts}, at {speed:.1f} m/s")
    candidates, logits = (
        np.where(np.isfinite(values), values, 0.0).astype(np.float64)
        for values in (proposals.candidates, proposals.logits)
    )
    sub_scores, weights = probabilities(logits), settings.weights.values()
    scores = totals(sub_scores, weights)
    selected = int(np.argmax(np.where(np.equal(faults, ""), scores, -np.inf)))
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
        trajectory=densify(candidates[selected], speed),
        collision_likely=bool(sub_scores[selected, COLLISION] < settings.guard.collision_threshold),
    )

"""Chooses among the candidates: the highest total, once each rule has had its say."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.planning.context import Context
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.rules.goal import goal
from drivor_ros.planning.rules.guard import guard
from drivor_ros.planning.rules.rule import Ranking, Rule, SpeedRule, Veto
from drivor_ros.planning.rules.speed_limit import speed_limit
from drivor_ros.planning.rules.steadiness import steadiness
from drivor_ros.planning.rules.stop_lines import stop_lines
from drivor_ros.planning.scores import COLLISION, probabilities, totals
from drivor_ros.planning.slowing import slow
from drivor_ros.planning.trajectory import densify
from drivor_ros.settings.schema import Settings

RULES: Sequence[Rule] = (guard, steadiness)  # those that veto come before those that cost
SPEED_RULES: Sequence[SpeedRule] = (stop_lines, goal, speed_limit)  # on the one that is chosen


def choose(
    proposals: Proposals,
    context: Context,
    settings: Settings,
    rules: Sequence[Rule] = RULES,
    speed_rules: Sequence[SpeedRule] = SPEED_RULES,
) -> Plan:
    """Equal arguments give an equal plan. Raises a `Refusal` if every candidate is vetoed."""
    last_is_searched = settings.search and proposals.searched is not None
    candidates, logits = proposals.candidates, proposals.logits
    if last_is_searched:
        candidates, logits = proposals.with_searched()
    finite = np.isfinite(candidates).all(axis=(1, 2)) & np.isfinite(logits).all(axis=1)
    candidates = np.where(np.isfinite(candidates), candidates, 0.0).astype(np.float64)
    sub_scores = probabilities(np.where(np.isfinite(logits), logits, 0.0))
    weights = settings.weights.values()
    candidate_totals = totals(sub_scores, weights)

    faults = np.where(finite, "", "not finite").tolist()
    merits = np.where(finite, candidate_totals, -np.inf)  # the totals less the costs
    best, deciding_rule = int(merits.argmax()), ""
    for rule in rules:
        for verdict in rule(Ranking(candidates, sub_scores, best), context, settings):
            if isinstance(verdict, Veto):
                for index in np.flatnonzero(verdict.which):
                    faults[index] = faults[index] or verdict.reason
                merits[verdict.which] = -np.inf
            else:
                merits -= verdict.amounts
                if merits.argmax() != best:
                    deciding_rule = verdict.reason
            best = int(merits.argmax())
    if all(faults):
        counts = ", ".join(f"{n} x {fault}" for fault, n in Counter(faults).most_common())
        raise Refusal(Cause.NO_CANDIDATE, f"{counts}, at {context.speed:.1f} m/s")

    line = densify(candidates[best], context.speed)
    bounds = [bound for rule in speed_rules for bound in rule(line, context, settings)]
    found_by = "search" if last_is_searched and best == len(candidates) - 1 else "total"
    return Plan(
        speed=context.speed,
        candidates=candidates,
        last_is_searched=last_is_searched,
        faults=faults,
        sub_scores=sub_scores,
        totals=candidate_totals,
        style=settings.style,
        weights=weights,
        selected=best,
        selected_by=deciding_rule or found_by,
        collision_likely=bool(sub_scores[best, COLLISION] < settings.guard.collision_threshold),
        slowing=slow(line, bounds, context) if bounds else None,
    )

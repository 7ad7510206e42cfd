"""Chooses among the candidates: the highest total, once each rule has had its say."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.planning.context import Context
from drivor_ros.planning.lines import Body
from drivor_ros.planning.plan import Plan, Remark
from drivor_ros.planning.ranking import Ranking, Veto
from drivor_ros.planning.rulebook import RULES, Rule
from drivor_ros.planning.scores import COLLISION, probabilities, totals
from drivor_ros.planning.slowing import HARD
from drivor_ros.settings.schema import Settings

_AS_HARMFUL = 0.25  # [m/s] at a contact; among candidates so alike, the total decides


def choose(
    proposals: Proposals, context: Context, settings: Settings, rules: Sequence[Rule] = RULES
) -> Plan:
    """Equal arguments give an equal plan. Raises a `Refusal` if no candidate can be driven."""
    last_is_searched = settings.search and proposals.searched is not None
    candidates, logits = proposals.candidates, proposals.logits
    if last_is_searched:
        candidates, logits = proposals.with_searched()
    finite = np.all(np.isfinite(candidates), axis=(1, 2)) & np.all(np.isfinite(logits), axis=1)
    candidates = np.where(np.isfinite(candidates), candidates, 0.0).astype(np.float64)
    sub_scores = probabilities(np.where(np.isfinite(logits), logits, 0.0))
    weights = settings.weights.values()
    candidate_totals = totals(sub_scores, weights)

    def rank_by(some_rules: Sequence[Rule]) -> Ranking:
        ranking = Ranking(
            candidates, sub_scores, candidate_totals, context, Body.of(settings.vehicle)
        )
        ranking.apply(Veto("not finite", ~finite))
        for rule in some_rules:
            for verdict in rule.verdicts(ranking, context, settings):
                ranking.apply(verdict)
            if (ranking.harms == np.inf).all():
                counts = Counter(ranking.faults).most_common()
                faults = ", ".join(f"{count} x {fault}" for fault, count in counts)
                raise Refusal(Cause.NO_CANDIDATE, f"{faults}, at {context.speed:.1f} m/s")
        return ranking

    ranking = by_all_rules = rank_by(rules)
    if not settings.rules.enforce:
        ranking = rank_by([rule for rule in rules if rule.is_binding])
    best = ranking.best
    found_by = "search" if last_is_searched and best == len(candidates) - 1 else "total"
    selected_by = ranking.deciding_rule or found_by
    if all(ranking.faults):
        least_bad = ranking.harms <= ranking.harms.min() + _AS_HARMFUL
        best, selected_by = (
            int(np.where(least_bad, candidate_totals, -np.inf).argmax()),
            "least harm",
        )
        ranking.brake(best, HARD)
    return Plan(
        speed=context.speed,
        candidates=candidates,
        last_is_searched=last_is_searched,
        faults=ranking.faults,
        remarks=ranking.remarks() if ranking is by_all_rules else _unheeded(ranking, by_all_rules),
        sub_scores=sub_scores,
        totals=candidate_totals,
        style=settings.style,
        weights=weights,
        selected=best,
        selected_by=selected_by,
        collision_likely=bool(sub_scores[best, COLLISION] < settings.guard.collision_threshold),
        slowing=ranking.slowing(best),
    )


def _unheeded(ranking: Ranking, by_all_rules: Ranking) -> list[Remark]:
    remarks = ranking.remarks()
    for index, would in enumerate(by_all_rules.remarks()):
        if by_all_rules.faults[index] != ranking.faults[index]:
            unheeded = f"vetoed: {by_all_rules.faults[index]}"
        elif would.slowed_by != remarks[index].slowed_by:
            unheeded = f"slowed: {would.slowed_by}"
        else:
            continue
        remarks[index] = remarks[index]._replace(object=would.object, unheeded=unheeded)
    return remarks

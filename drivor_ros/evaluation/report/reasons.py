"""Why a plan's candidate won, and what the rules did, in sentences."""

import math
from collections import Counter

import numpy as np

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.scores import totals

_NAMES = {"ttc": "time to collision", "drivable_area": "drivable area"}
_PREFERENCES = {
    "steadiness": "it keeps nearer to the previous plan (`steadiness`)",
    "lane keeping": "it keeps nearer to the lane's centre (`lane_keeping`)",
    "rules": "the rules prefer a candidate that needs no stop for an object or the road's edge",
}


def why_it_won(plan: Plan) -> str:
    winner, highest = plan.selected, int(plan.totals.argmax())
    if plan.is_emergency:
        fault = plan.faults[winner]
        return f"All are vetoed. Candidate {winner} does the least harm ({fault}), and brakes hard."
    if winner == highest:
        found = ", which the search found," if plan.selected_by == "search" else ""
        return f"Candidate {winner}{found} has the highest total. {_over_the_next(plan)}"
    gap = plan.totals[highest] - plan.totals[winner]
    start = f"Candidate {highest} has the highest total, {gap:.3f} above the chosen one's."
    if fault := plan.faults[highest]:
        start += f" But it is vetoed: {fault}."
    if plan.selected_by == "total" or (fault and plan.selected_by == "rules"):
        return f"{start} Candidate {winner} is the best that the rules allow."
    return f"{start} Candidate {winner} wins, since {_PREFERENCES[plan.selected_by]}."


def what_rules_did(plan: Plan) -> list[str]:
    remark, done = plan.remarks[plan.selected], []
    if slowing := plan.slowing:
        culprit = f" ({remark.object})" if remark.object else ""
        lost = plan.proposed.distances[-1] - slowing.distances[-1]
        rests = math.isfinite(slowing.stop)
        stop = f" It is to rest in {max(slowing.stop, 0):.1f} m." if rests else ""
        done.append(f"Slowed by the {slowing.reason}{culprit}: {lost:.1f} m less in 4 s.{stop}")
    if remark.unheeded:
        done.append(f"With `rules.enforce` it would have been {remark.unheeded}.")
    vetoes = Counter(fault for fault in plan.faults if fault).most_common()
    return done + [f"{count} of {len(plan.faults)} vetoed: {fault}." for fault, count in vetoes]


def _over_the_next(plan: Plan) -> str:
    if len(plan.totals) < 2:
        return ""
    others = np.where(np.arange(len(plan.totals)) == plan.selected, -np.inf, plan.totals)
    second = int(others.argmax())
    # The runner-up's total, were each of its sub-scores in turn the winner's.
    lent = np.where(
        np.eye(len(SUB_SCORES)), plan.sub_scores[plan.selected], plan.sub_scores[second]
    )
    name = SUB_SCORES[totals(lent, plan.weights).argmax()]
    gap = plan.totals[plan.selected] - plan.totals[second]
    return f"The next, {second}, is {gap:.3f} lower, mostly for {_NAMES.get(name, name)}."

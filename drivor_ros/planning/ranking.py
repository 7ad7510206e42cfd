"""The candidates as the rules have left them so far, and the verdicts that change them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.planning.context import Context
from drivor_ros.planning.lines import DISTANCE, Body, lay_lines
from drivor_ros.planning.obstacles import Obstacles, obstacles_of
from drivor_ros.planning.plan import Remark, Slowing
from drivor_ros.planning.slowing import Bound, Timing, at_each_time, slow
from drivor_ros.planning.spline import Splines
from drivor_ros.planning.trajectory import TIME_COUNT

_NOTABLE = 0.25  # [m] a rule that takes less off a slowed candidate does not become the reason


@dataclass(frozen=True)
class Veto:
    """These candidates must not be driven."""

    reason: str
    which: Flags  # (N,)
    # (N,) If all are vetoed, the car brakes along the one of least harm. None: it cannot be driven.
    harm: Floats | None = None


@dataclass(frozen=True)
class Conflict:
    """As they were proposed, these candidates would hit something or leave the road."""

    which: Flags  # (N,)


@dataclass(frozen=True)
class Cost:
    """Taken from each candidate's total. It may be infinite, but not for all that are left."""

    reason: str
    amounts: Floats  # (N,)


Verdict = Bound | Conflict | Veto | Cost


class Ranking:
    """All its candidates and scores are finite."""

    def __init__(
        self, candidates: Floats, sub_scores: Floats, totals: Floats, context: Context, body: Body
    ) -> None:
        self.candidates = candidates  # (N, 8, 3)
        self.sub_scores = sub_scores  # (N, 6)
        self.merits = totals.copy()  # less the costs
        self.faults = [""] * len(totals)
        self.harms = np.zeros(len(totals))
        self.conflicts = np.zeros(len(totals), bool)
        self.deciding_rule = ""  # the last that changed the best candidate
        self.body = body
        self._context = context
        self._splines = Splines.through(candidates, context.speed)
        self._slowed: Timing | None = None
        self._bounds: list[Bound | None] = [None] * len(totals)  # that slowed each

    @property
    def best(self) -> int:
        return int(self.merits.argmax())

    @cached_property
    def lines(self) -> Floats:
        """(N, 61, 5) as in `planning/lines.py`."""
        lane = self._context.map.line if self._context.map else None
        return lay_lines(self._splines.poses(), self._context.route if lane is None else lane)

    @cached_property
    def obstacles(self) -> Obstacles | None:
        objects = self._context.objects
        return None if objects is None else obstacles_of(objects, self.body)

    @cached_property
    def proposed_speeds(self) -> Floats:
        """(N, 41)"""
        rates = self._splines.rates()
        return np.sqrt(rates[..., 0] ** 2 + rates[..., 1] ** 2)

    @property
    def timing(self) -> Timing:
        if self._slowed is None:
            self._slowed = Timing(self.lines[:, :TIME_COUNT, DISTANCE].copy(), self.proposed_speeds)
        return self._slowed

    def apply(self, verdict: Verdict) -> None:
        best = self.best
        match verdict:
            case Bound():
                self._slow(verdict)
            case Conflict():
                self.conflicts |= verdict.which
            case Veto() if verdict.which.any():
                for index in np.flatnonzero(verdict.which).tolist():
                    self.faults[index] = self.faults[index] or verdict.reason
                self.merits[verdict.which] = -np.inf
                harm = np.inf if verdict.harm is None else verdict.harm[verdict.which]
                self.harms[verdict.which] += harm
                if verdict.harm is not None and self.best != best:
                    self.deciding_rule = "rules"
            case Cost():
                self.merits -= verdict.amounts
                if self.best != best:
                    self.deciding_rule = verdict.reason

    def brake(self, index: int, deceleration: float) -> None:
        """To rest at once. The candidate keeps the reason that it has."""
        stops = np.where(np.arange(len(self.merits)) == index, -1.0, np.inf)
        bound, reason = Bound("emergency", stops=stops, hardest=deceleration), self._bounds[index]
        self._slow(bound)
        self._bounds[index] = reason or self._bounds[index]

    def remarks(self) -> list[Remark]:
        return [
            Remark(bound.reason, bound.objects[index] if bound.objects else "")
            if bound
            else Remark()
            for index, bound in enumerate(self._bounds)
        ]

    def slowing(self, index: int) -> Slowing | None:
        if (bound := self._bounds[index]) is None:
            return None
        stop = at_each_time(bound.stops, len(self.merits))[index, 0]
        distances, speeds = self.timing
        return Slowing(bound.reason, distances[index], speeds[index], float(stop))

    def _slow(self, bound: Bound) -> None:
        before = self.timing
        self._slowed = slow(before, bound, self._context.acceleration, self._context.delay)
        is_slower = (self._slowed.speeds < before.speeds).any(axis=1)
        lost = (before.distances[:, -1] - self._slowed.distances[:, -1]).tolist()
        for index in np.flatnonzero(is_slower).tolist():
            if self._bounds[index] is None or lost[index] > _NOTABLE:
                self._bounds[index] = bound

"""Decides whether a plan may stand, and says why there is none. It reads no clock."""

from collections import Counter
from dataclasses import dataclass, replace

from drivor_ros.core.geometry import flatten
from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.inputs.collector import Capture, Collector
from drivor_ros.planning.crawl import CrawlWatch
from drivor_ros.planning.plan import Plan, choose, rerank
from drivor_ros.planning.rules.steadiness import Previous, previous_plan
from drivor_ros.planning.scores import COLLISION
from drivor_ros.settings.schema import Settings

# These cost one frame and cast no doubt on the plan before it, which stands until it is too old.
_PASSING = {
    Cause.BAD_IMAGE,
    Cause.FUTURE_STAMP,
    Cause.INPUT_STOPPED,
    Cause.LOCALISATION_JUMP,  # plans from before a jump are voided by their epoch
    Cause.ODOMETRY_GAP,
    Cause.OLD_STAMP,
    Cause.OUT_OF_STEP,
    Cause.TIME_WENT_BACK,
    Cause.TOO_SLOW,
}


@dataclass(frozen=True)
class Planned:
    capture: Capture
    plan: Plan

    def seen_from(self, capture: Capture) -> Previous | None:
        """This plan as the previous one of a later capture."""
        if capture.epoch != self.capture.epoch:
            return None
        poses = flatten(self.capture.ego.pose), flatten(capture.ego.pose)
        elapsed = (capture.stamp - self.capture.stamp) / SECOND
        return previous_plan(self.plan.candidates[self.plan.selected], *poses, elapsed)


class Supervisor:
    """`standing` is the plan that a controller may follow, and None once it must not."""

    def __init__(self, settings: Settings, collector: Collector) -> None:
        self.settings = settings
        self.standing: Planned | None = None
        self.latest: Planned | None = None  # whether or not it still stands
        self.planned = 0
        self.dropped: Counter[Cause] = Counter()
        self._collector = collector
        self._failure: Problem | None = None  # the latest, since the latest plan
        self._crawl_watch = CrawlWatch(settings.guard)
        self._crawl: Problem | None = None

    def admit(self, capture: Capture, now: int) -> None:
        """Raises a `Refusal` for a capture that is too old before the network has even run."""
        if (age := (now - capture.stamp) / SECOND) > self.settings.max_plan_age:
            raise Refusal(Cause.OLD_STAMP, f"the images are {age:.2f} s old on arrival")

    def accept(self, capture: Capture, proposals: Proposals, now: int) -> Planned:
        """The new standing plan, or a `Refusal`."""
        if voided := self._voided(capture, now):
            raise Refusal(voided.cause, voided.detail)
        age, limit = (now - capture.stamp) / SECOND, self.settings.max_plan_age
        if age > limit:
            raise Refusal(Cause.TOO_SLOW, f"it was {age:.2f} s old when ready, over {limit:g} s")
        previous = self.latest.seen_from(capture) if self.latest else None
        plan = choose(proposals, capture.ego.velocity[0], self.settings, previous)
        self._crawl = self._crawl_watch.update(plan, capture.stamp)
        self.standing, self._failure = Planned(replace(capture, images={}), plan), None
        self.latest = self.standing
        self.planned += 1
        return self.standing

    def drop(self, problem: Problem) -> None:
        """A front frame ended without a plan."""
        self.dropped[problem.cause] += 1
        if problem.cause != Cause.SUPERSEDED:
            self._failure = problem
            if problem.cause not in _PASSING:
                self.standing = None

    def withdraw(self, problem: Problem) -> None:
        self.standing, self._failure = None, problem

    def review(self, now: int) -> None:
        """Withdraw the standing plan if time or the inputs have overtaken it."""
        if self.standing is None:
            return
        capture = self.standing.capture
        if problem := self._voided(capture, now) or self._collector.problem(now):
            self.withdraw(problem)
        elif now - capture.stamp > nanoseconds(self.settings.max_plan_age):
            self.withdraw(self._failure or self._expiry(capture, now))

    def rerank(self, settings: Settings, now: int) -> None:
        """Choose again by the totals of the network's own candidates alone."""
        self.settings = settings
        self.review(now)
        if self.standing:
            try:
                self.standing = self.latest = replace(
                    self.standing, plan=rerank(self.standing.plan, settings)
                )
            except Refusal as refusal:
                self.withdraw(refusal.problem)

    def why_no_plan(self, now: int) -> Problem:
        waiting = Problem(Cause.FIRST_FRAME, "the inputs are arriving")
        return self._collector.problem(now) or self._failure or waiting

    def doubts(self) -> list[Problem]:
        """About the standing plan."""
        if self.standing is None:
            return []
        plan, found = self.standing.plan, []
        if plan.collision_likely:
            risk = 1 - plan.sub_scores[plan.selected, COLLISION]
            found.append(Problem(Cause.COLLISION_LIKELY, f"{risk:.0%} for the best candidate"))
        return [*found, self._crawl] if self._crawl else found

    def _voided(self, capture: Capture, now: int) -> Problem | None:
        if capture.epoch != self._collector.epoch:
            return self._collector.discontinuity
        if capture.stamp - now > nanoseconds(self.settings.sync.max_future):
            return Problem(Cause.TIME_WENT_BACK, f"to {now / SECOND:.2f} s")
        return None

    def _expiry(self, capture: Capture, now: int) -> Problem:
        """A plan expires just before its dead input times out, so that one is named here."""
        age = f"the last plan is {(now - capture.stamp) / SECOND:.2f} s old"
        stamps = {name: health.stamp or 0 for name, health in self._collector.health.items()}
        recently = (capture.stamp + now) // 2
        if behind := [name for name, stamp in stamps.items() if stamp < recently]:
            return Problem(Cause.INPUT_STOPPED, f"{', '.join(behind)}; {age}")
        return Problem(Cause.PLAN_EXPIRED, age)

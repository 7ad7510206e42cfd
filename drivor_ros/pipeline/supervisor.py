"""Picks a candidate for each frame, withdraws a stale plan, and says why there is none."""

from collections import Counter
from dataclasses import replace

from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.inputs.capture import Capture, InputState
from drivor_ros.pipeline.results import Decision, Publication, Withdrawal
from drivor_ros.pipeline.situation import context_of, with_orders
from drivor_ros.planning.choice import choose
from drivor_ros.planning.crawl import CrawlWatch
from drivor_ros.planning.memory import remember
from drivor_ros.planning.scores import COLLISION
from drivor_ros.settings.schema import Settings

# These cost one frame and cast no doubt on the plan before it, which stands until it is too old.
_PASSING = {
    Cause.ALTERNATING_CAMERAS,
    Cause.BAD_IMAGE,
    Cause.BLANK_IMAGE,
    Cause.COLOUR_LOST,
    Cause.DUPLICATE_CAMERA,
    Cause.FROZEN_IMAGE,
    Cause.FUTURE_STAMP,
    Cause.INPUT_STOPPED,
    Cause.LOCALISATION_JUMP,  # plans from before a jump are voided by their epoch
    Cause.LOCALISATION_LOST,
    Cause.ODOMETRY_GAP,
    Cause.OLD_STAMP,
    Cause.OUT_OF_STEP,
    Cause.REVERSING,
    Cause.TIME_WENT_BACK,
    Cause.TOO_SLOW,
    Cause.VIDEO_INTERRUPTED,
}


class Supervisor:
    """`standing` is the plan that is in force. A method that changes it returns the change."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.standing: Decision | None = None
        self.planned = 0
        self.dropped: Counter[Cause] = Counter()
        self._latest: Decision | None = None  # whether or not it still stands
        self._proposals: Proposals | None = None  # that the latest was chosen from
        self._orders: object = None  # that the latest was chosen with
        self._failure: Problem | None = None  # the last one since the latest plan
        self._crawl_watch = CrawlWatch(settings.guard)
        self._crawl: Problem | None = None

    @property
    def drivable(self) -> Decision | None:
        """The standing plan, unless it is only for looking at."""
        return None if self.standing is None or self.standing.withheld else self.standing

    def accept(
        self, capture: Capture, proposals: Proposals, state: InputState, withheld: Problem | None
    ) -> Decision:
        """Raises a `Refusal` if the frame gives no plan that may stand."""
        if withheld and self.drivable:  # the path that is being followed must be withdrawn first
            raise Refusal.of(withheld)
        if voided := self._voided(capture, state):
            raise Refusal.of(voided)
        age, limit = (state.now - capture.stamp) / SECOND, self.settings.max_plan_age
        if age > limit:
            raise Refusal(Cause.TOO_SLOW, f"it was {age:.2f} s old when ready, over {limit:g} s")
        earlier = (
            self._latest if self._latest and self._latest.capture.epoch == capture.epoch else None
        )
        context = context_of(capture, state, earlier)
        elapsed = context.previous.elapsed if context.previous else 0.0
        context = remember(proposals, context, elapsed, self.settings)
        self._orders = state.world.orders
        plan = choose(proposals, context, self.settings)
        self._crawl = self._crawl_watch.update(plan, capture.stamp)
        self._proposals, self._failure = proposals, None
        self.standing = self._latest = Decision(
            replace(capture, images={}), plan, withheld, context
        )
        self.planned += 1
        return self.standing

    def drop(self, problem: Problem, state: InputState) -> Withdrawal | None:
        """A front frame ended without a plan."""
        self.dropped[problem.cause] += 1
        if problem.cause == Cause.SUPERSEDED:
            return None
        self._failure = problem
        return None if problem.cause in _PASSING else self.withdraw(problem, state)

    def withdraw(self, problem: Problem, state: InputState) -> Withdrawal | None:
        last, self.standing, self._failure = self.standing, None, problem
        return Withdrawal.of(last, problem, state) if last else None

    def review(self, state: InputState) -> Publication | None:
        """Withdraws a plan that has been overtaken, and chooses again for new orders."""
        if withdrawal := self._withdraw_if_overtaken(state):
            return withdrawal
        if state.world.orders != self._orders:
            return self._choose_again(state)
        return None

    def _withdraw_if_overtaken(self, state: InputState) -> Withdrawal | None:
        if self.standing is None:
            return None
        capture = self.standing.capture
        if problem := self._voided(capture, state) or state.problem:
            return self.withdraw(problem, state)
        if state.now - capture.stamp > nanoseconds(self.settings.max_plan_age):
            return self.withdraw(self._failure or _expiry(capture, state), state)
        return None

    def change_settings(self, settings: Settings, state: InputState) -> Publication | None:
        """Chooses again from what the standing plan was chosen from."""
        self.settings = settings
        return self._withdraw_if_overtaken(state) or self._choose_again(state)

    def _choose_again(self, state: InputState) -> Publication | None:
        standing, self._orders = self.standing, state.world.orders
        if standing is None or standing.context is None or self._proposals is None:
            return None
        context = with_orders(standing.context, standing.capture, state)
        try:
            plan = choose(self._proposals, context, self.settings)
        except Refusal as refusal:
            return self.withdraw(refusal.problem, state)
        self.standing = self._latest = replace(standing, plan=plan, context=context)
        return self.standing

    def why_no_plan(self, state: InputState) -> Problem:
        waiting = Problem(Cause.FIRST_FRAME, "the inputs are arriving")
        withheld = self.standing.withheld if self.standing else None
        return state.problem or state.world.problem or withheld or self._failure or waiting

    def doubts(self) -> list[Problem]:
        """About the standing plan."""
        if self.standing is None:
            return []
        plan, found = self.standing.plan, []
        if plan.is_emergency:
            culprit = plan.remarks[plan.selected].object
            detail = plan.faults[plan.selected] + (f" with {culprit:.40}" if culprit else "")
            found.append(Problem(Cause.ALL_VETOED, detail))
        if plan.collision_likely:
            risk = 1 - plan.sub_scores[plan.selected, COLLISION]
            found.append(Problem(Cause.COLLISION_LIKELY, f"{risk:.0%} for the best candidate"))
        if self._crawl:
            found.append(self._crawl)
        return found

    def _voided(self, capture: Capture, state: InputState) -> Problem | None:
        if capture.epoch != state.epoch:
            return state.discontinuity
        if capture.stamp - state.now > nanoseconds(self.settings.sync.max_future):
            return Problem(Cause.TIME_WENT_BACK, f"to {state.now / SECOND:.2f} s")
        return state.world.problem


def _expiry(capture: Capture, state: InputState) -> Problem:
    """A plan expires just before its dead input times out, so that one is named here."""
    age = f"the last plan is {(state.now - capture.stamp) / SECOND:.2f} s old"
    recently = (capture.stamp + state.now) // 2
    if behind := [name for name, stamp in state.stamps.items() if stamp < recently]:
        return Problem(Cause.INPUT_STOPPED, f"{', '.join(behind)}; {age}")
    return Problem(Cause.PLAN_EXPIRED, age)

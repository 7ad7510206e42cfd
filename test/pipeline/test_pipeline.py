"""The pipeline with made-up network outputs, and with a real network."""

from dataclasses import replace

import numpy as np
import pytest

from drivor_ros.core.observation import Searched
from drivor_ros.core.problems import Cause
from drivor_ros.core.stamps import SECOND
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Withdrawal
from drivor_ros.settings.schema import Settings
from support.drives import Motion, drive
from support.networks import arc, proposals

SLOW_AND_SAFE, FAST_AND_CLOSE = [4, 4, 4, 4, 0, 4], [4, 4, 4, 0, 4, 4]


def jobs_of(pipeline, motion=None, frames=1):
    """Each with the inputs' state at its capture."""
    for role, message, now in drive(motion, frames=frames):
        for job in pipeline.receive(role, message, now):
            yield job, pipeline.state(now)


def plan_on(outputs, **changes):
    pipeline = Pipeline(Settings().updated(changes), CheckpointInfo())
    for (job, state), output in zip(jobs_of(pipeline, frames=len(outputs)), outputs, strict=True):
        job.proposals = output
        last = pipeline.finish(job, state), state
    return pipeline, *last


def test_a_likely_collision_is_an_error_and_no_candidate_withdraws():
    risky = proposals(arc(5), logits=[[-1, 3, 3, 3, 3, 3]])
    pipeline, decision, _ = plan_on([risky])
    assert decision.plan.collision_likely
    assert [doubt.cause for doubt in pipeline.supervisor.doubts()] == [Cause.COLLISION_LIKELY]
    pipeline, withdrawal, _ = plan_on([risky, proposals(arc(5) * np.nan)])
    assert isinstance(withdrawal, Withdrawal)
    assert (withdrawal.reason.cause, pipeline.supervisor.standing) == (Cause.NO_CANDIDATE, None)


@pytest.mark.parametrize("motion", [Motion(10), Motion(0, 0, 2)])
def test_no_gap_at_speed_or_pulling_away(motion):
    pipeline = Pipeline(Settings(), CheckpointInfo())
    for job, state in jobs_of(pipeline, motion, frames=30):
        speed = motion.speed + motion.acceleration * (job.stamp / SECOND - 100)
        job.proposals = proposals(arc(speed, 1.5))
        trajectory = pipeline.finish(job, state).plan.trajectory
        assert trajectory.speeds[0] == pytest.approx(speed, abs=1e-6)
    assert pipeline.supervisor.planned == 30


def test_equal_choice_settings_give_an_equal_plan():
    first = proposals(arc(5), arc(5, 0, 0.02), logits=[[3.2] * 6, [3] * 6])
    second = proposals(arc(5), arc(5, 0, 0.02), logits=[[3] * 6, [3.2] * 6])
    pipeline, decision, state = plan_on([first, second], steadiness=4)
    settings = pipeline.settings

    def chosen(**changes):
        plan = pipeline.change_settings(settings.updated(changes), state).plan
        return plan.selected, plan.selected_by

    assert (decision.plan.selected, decision.plan.selected_by) == (0, "steadiness")
    assert chosen(**{"markers.color_by": "ttc"}) == (0, "steadiness")
    assert chosen(style="assertive") == (0, "steadiness")
    assert chosen(steadiness=0) == (1, "total")
    assert chosen() == (0, "steadiness")


def test_a_new_style_shows_at_once_although_steadiness_holds_the_speed():
    output = proposals(arc(5), arc(5, 1.5), logits=[[3, 3, 3, 3, 1, 3], [3, 3, 3, 2.5, 2, 2.9]])
    pipeline, decision, state = plan_on([output] * 2, steadiness=10, **{"weights.progress": 0})
    assert decision.plan.selected == 0
    balanced = pipeline.settings.updated({"style": "balanced"})
    assert pipeline.change_settings(balanced, state).plan.selected == 1


def test_a_style_changed_during_inference_ranks_what_the_search_found():
    pipeline = Pipeline(
        Settings().updated({"search": True, "style": "assertive"}), CheckpointInfo()
    )
    [(job, state)] = jobs_of(pipeline)
    searched = Searched(arc(5, 1), np.array(FAST_AND_CLOSE))
    job.proposals = replace(proposals(arc(5), logits=[SLOW_AND_SAFE]), searched=searched)
    assert pipeline.change_settings(job.settings.updated({"style": "cautious"}), state) is None
    plan = pipeline.finish(job, state).plan
    assert (plan.style, plan.selected, plan.totals.argmax()) == ("cautious", 0, 0)
    assert pipeline.change_settings(job.settings, state).plan.selected_by == "search"

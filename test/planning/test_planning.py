import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from drivor_ros.bags.types import bag_type
from drivor_ros.core.problems import Refusal
from drivor_ros.core.stamps import SECOND
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.planning.crawl import CrawlWatch
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.planning.spline import densify
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.ros.pictures import candidate_colours
from drivor_ros.settings.schema import Settings
from support.drives import collect, drive
from support.networks import TIMES, arc, proposals

SETTINGS = Settings()
motions = st.tuples(st.floats(0, 30), st.floats(-6, 3), st.floats(-0.003, 0.003))


@given(arrays(np.float32, (5, 6), elements=st.floats(width=32, allow_nan=False)))
def test_totals_are_finite_for_any_logits_and_zero_weights(logits):
    assert np.isfinite(totals(probabilities(logits), (0, 100, 0, 0, 1e-6, 0))).all()


@given(arrays(float, 6, elements=st.floats(-9, 9)), st.integers(0, 5))
def test_a_better_sub_score_raises_the_total(logits, index):
    better = logits + np.eye(6)[index]
    weights = SETTINGS.weights.values()
    assert totals(probabilities(better), weights) > totals(probabilities(logits), weights)


@given(motions)
def test_the_trajectory_passes_through_the_poses_and_agrees_with_itself(motion):
    candidate = arc(*motion)
    path = densify(candidate, motion[0])
    np.testing.assert_allclose(path.poses[::5], [[0, 0, 0], *candidate], atol=1e-9)
    assert (np.diff(path.poses[:, 0]) >= -1e-9).all()  # it never backs up after a stop
    mean_speeds = (path.speeds[1:] + path.speeds[:-1]) / 2
    np.testing.assert_allclose(np.diff(path.distances) / 0.1, mean_speeds, atol=0.04)
    within_pieces = np.arange(40) % 5 != 4
    mean_accelerations = (path.accelerations[1:] + path.accelerations[:-1]) / 2
    errors = np.diff(path.speeds) / 0.1 - mean_accelerations
    np.testing.assert_allclose(errors[within_pieces], 0, atol=0.05)
    assert choose(proposals(candidate), Context(motion[0]), SETTINGS).faults == [""]


def test_steady_motion_is_reproduced():
    path = densify(arc(10, 1.0), 10)
    np.testing.assert_allclose(path.speeds, 10 + path.times)
    np.testing.assert_allclose(path.accelerations, 1)
    np.testing.assert_allclose(densify(arc(10, 0, 0.02), 10).yaw_rates, 0.2)


def test_standstill_with_the_networks_noise_stays_still():
    path = densify(np.random.default_rng(0).normal(0, 0.005, (8, 3)), 0.0)
    assert np.abs(path.poses).max() < 0.02
    assert np.abs(path.speeds).max() < 0.06
    assert np.abs(path.accelerations).max() < 0.5


@given(arrays(float, (8, 3), elements=st.floats(-0.1, 0.1)), st.integers(0, 7))
def test_backward_noise_at_rest_is_a_standstill(noise, backward):
    candidate = noise * (1, 0.3, 0.1)
    candidate[backward, 0] = -0.1
    trajectory = choose(proposals(candidate), Context(0), SETTINGS).trajectory
    assert not trajectory.poses.any()
    assert not trajectory.speeds.any()


def test_backward_noise_after_a_stop_is_a_wait():
    candidate = arc(4, -2)
    candidate[5:, 0] -= (0.05, 0.1, 0.02)
    trajectory = choose(proposals(candidate), Context(4), SETTINGS).trajectory
    assert (np.diff(trajectory.poses[:, 0]) >= -1e-9).all()
    np.testing.assert_allclose(trajectory.poses[20:, 0], 4)


@pytest.mark.parametrize(
    ("candidate", "speed", "fault"),
    [
        (arc(5) * [1, np.nan, 1], 5, "not finite"),
        (arc(55, 3), 55, "too fast"),
        (-arc(0, 2), 0, "reverses"),
        (-arc(1.75), 0, "reverses"),  # 7 m, within `max_reverse_speed`
        (arc(1) - 2 * np.outer(np.maximum(TIMES - 2, 0), [1, 0, 0]), 1, "reverses"),
        (arc(5), 15, "changes speed too hard"),
        (arc(5) + np.outer(TIMES, [0, 4, 0]), 5, "slides sideways"),
        (arc(1, 0, 1), 1, "turns too tightly"),
        (arc(20, 0, 0.05), 20, "corners too hard"),
    ],
)
def test_the_guard_discards_even_the_best_scored(candidate, speed, fault):
    plan = choose(
        proposals(candidate, arc(speed), logits=[[9] * 6, [0] * 6]), Context(speed), SETTINGS
    )
    assert (plan.faults, plan.selected) == ([fault, ""], 1)
    with pytest.raises(Refusal, match=f"1 x {fault}"):
        choose(proposals(candidate), Context(speed), SETTINGS)


@given(arrays(np.float32, (3, 8, 3)), arrays(np.float32, (4, 6)))
def test_nothing_in_a_plan_is_ever_non_finite(candidates, logits):
    assume(np.isfinite(logits[3]).all())
    with np.errstate(invalid="ignore"):
        plan = choose(proposals(*candidates, arc(5), logits=logits), Context(5), SETTINGS)
    parts = plan.candidates, plan.sub_scores, plan.totals, *vars(plan.trajectory).values()
    assert all(np.isfinite(part).all() for part in parts)


@pytest.mark.parametrize(("rival", "warns"), [(2.5, True), (-2, False)])
def test_only_a_needless_crawl_is_reported(rival, warns):
    logits = [[3] * 6, [rival, 3, 3, 3, 3, 3]]
    plan = choose(proposals(arc(0.7), arc(0.7, 1.5), logits=logits), Context(0.7), SETTINGS)
    watch = CrawlWatch(SETTINGS.guard)
    assert [bool(watch.update(plan, t * SECOND)) for t in (0, 7, 9)] == [False, False, warns]


def test_fewer_candidates_leave_no_ghosts():
    [capture], _ = collect(drive(frames=1))
    plans = (choose(proposals(*[arc(5)] * count), Context(5), SETTINGS) for count in (64, 10))
    many, few = (markers_message(bag_type, Decision(capture, p), SETTINGS).markers for p in plans)
    assert [(m.ns, m.id) for m in many] == [(m.ns, m.id) for m in few]
    assert len(few[0].points) == len(few[0].colors) == 10 * 16


def test_better_candidates_are_brighter():
    plan = choose(
        proposals(*[arc(5)] * 3, logits=[[k] * 6 for k in (0, 2, -2)]), Context(5), SETTINGS
    )
    for by in ("total", "comfort"):
        assert candidate_colours(plan, by)[:, 1].argsort().tolist() == [2, 0, 1]

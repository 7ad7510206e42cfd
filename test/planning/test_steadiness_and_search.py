import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import logit

from drivor_ros.core.observation import CAMERAS, Proposals, Searched
from drivor_ros.network.parity import probe
from drivor_ros.pipeline.inference import add_search
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context, previous_plan
from drivor_ros.planning.rules.steadiness import sideways_jump
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.planning.search import roll_out, search, to_controls
from drivor_ros.settings.schema import Settings
from support.networks import arc, proposals

STEADY = Settings().updated({"steadiness": 10})
FAN = [arc(5, 0, curvature) for curvature in (-0.02, -0.01, 0, 0.01, 0.02)]
logit_tables = arrays(float, (5, 6), elements=st.floats(-6, 6))


def before(candidate, speed=5.0, curvature=0.0):
    """A plan made 0.1 s ago, far from the origin, by a car that has since followed that arc."""
    then = np.array([4e5, 3e6, 2.0])
    heading = then[2] + curvature * speed * 0.05
    now = then + (
        0.1 * speed * np.cos(heading),
        0.1 * speed * np.sin(heading),
        curvature * speed * 0.1,
    )
    return previous_plan(candidate, then, now, 0.1)


def test_carrying_on_round_a_bend_is_no_jump_at_any_speed():
    previous = before(arc(5, 0, 0.05), 5, 0.05)
    assert sideways_jump(np.array([arc(5, a, 0.05) for a in (-1, 0, 1)]), previous).max() < 0.05
    assert sideways_jump(arc(5), previous) > 5


def test_steadiness_breaks_a_near_tie_in_favour_of_the_last_plan():
    output = proposals(*FAN, logits=[[3.1] * 6, *[[3] * 6] * 4])
    plan = choose(output, Context(5, previous=before(FAN[3])), STEADY)
    assert (plan.selected, plan.selected_by) == (3, "steadiness")
    assert choose(output, Context(5, previous=before(FAN[3])), Settings()).selected == 0


@given(logit_tables, st.integers(0, 4))
def test_steadiness_never_keeps_a_candidate_that_has_become_less_safe(logits, last):
    output = proposals(*FAN, logits=logits)
    plain, steady = (
        choose(output, Context(5), STEADY),
        choose(output, Context(5, previous=before(FAN[last])), STEADY),
    )
    lost = plain.sub_scores[plain.selected, :4] - plain.sub_scores[steady.selected, :4]
    assert (lost <= np.array([0.1, 0.2, 0.2, 0.2]) + 1e-12).all()
    ratios = (1 - steady.sub_scores[steady.selected]) / (1 - plain.sub_scores[plain.selected])
    assert (ratios[:4] <= np.array([3, 5, 5, 5]) + 1e-9).all()


def test_steadiness_does_not_buy_calm_with_a_hundredfold_risk():
    logits = np.full((2, 6), 5.0)
    logits[:, 0] = logit([0.999, 0.905])
    context = Context(5, previous=before(FAN[2]))
    settings = Settings().updated({"steadiness": 4})
    assert choose(proposals(FAN[0], FAN[2], logits=logits), context, settings).selected == 0


def test_the_comfort_weight_sets_how_firmly_speed_is_held():
    output = proposals(arc(5), arc(5, 0.5), logits=[[3] * 6, [3.5] * 6])

    def chosen(style):
        return choose(
            output, Context(5, previous=before(arc(5))), STEADY.updated({"style": style})
        ).selected

    assert (chosen("comfortable"), chosen("assertive")) == (0, 1)


def test_steadiness_lets_a_stopped_car_pull_away_round_a_corner():
    output = proposals(arc(0), arc(0, 1.5, 0.1), logits=[[3] * 6, [3.01] * 6])
    assert choose(output, Context(0, previous=before(arc(0), 0)), STEADY).selected == 1


@given(logit_tables, st.sampled_from(["navsim_v1", "navsim_v2"]))
def test_with_both_off_the_choice_is_the_papers(logits, style):
    settings = Settings().updated({"style": style})
    expected = totals(probabilities(logits), settings.weights.values()).argmax()
    assert (
        choose(
            proposals(*FAN, logits=logits), Context(5, previous=before(FAN[0])), settings
        ).selected
        == expected
    )


@given(st.floats(1, 20), st.floats(-0.2, 2), st.floats(-0.02, 0.02))
def test_controls_roll_out_to_the_candidate_they_came_from(speed, acceleration, curvature):
    candidate = arc(speed, acceleration, curvature)
    np.testing.assert_allclose(roll_out(to_controls(candidate, speed), speed), candidate, atol=1e-6)


def test_a_constant_acceleration_is_constant_in_the_controls():
    controls = to_controls(arc(5, 2), 5)
    np.testing.assert_allclose(controls, [(2, 0)] * 8, atol=1e-9)
    np.testing.assert_allclose(roll_out(np.array([(2.0, 0)] * 8), 5), arc(5, 2), atol=1e-9)


def wants_to_end_at(y):
    return lambda candidates: np.repeat(3 - np.abs(candidates[:, -1:, 1] - y), 6, axis=1)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_what_lies_between_the_candidates_and_repeats(seed):
    scorer = wants_to_end_at(1.0)
    plan = choose(proposals(*FAN, logits=scorer(np.array(FAN))), Context(5), Settings())
    found, again = (search(plan, Context(5), scorer, seed) for _ in range(2))
    assert found.poses[-1, 1] == pytest.approx(1, abs=0.2)
    assert (found.poses == again.poses).all()


def test_the_search_keeps_nothing_that_is_no_better():
    scorer = wants_to_end_at(0.0)
    plan = choose(proposals(*FAN, logits=scorer(np.array(FAN))), Context(5), Settings())
    assert search(plan, Context(5), scorer, 0) is None


def test_what_the_search_found_is_guarded_and_competes_under_the_present_weights():
    def chosen(found, **changes):
        searched = Searched(found, np.array([1, 1, 1, -1, 3, 1.0]))
        output = Proposals(np.array(FAN), np.ones((5, 6)), np.empty(0), {}, searched)
        plan = choose(output, Context(5), Settings().updated({"search": True, **changes}))
        return len(plan.candidates), plan.selected, plan.selected_by

    assert chosen(arc(5, 1), style="assertive") == (6, 5, "search")
    assert chosen(arc(5, 1), style="cautious") == (6, 0, "total")
    assert chosen(arc(30), style="assertive") == (6, 0, "total")
    assert chosen(arc(5, 1), style="assertive", search=False) == (5, 0, "total")


def test_the_search_and_the_attention_on_a_real_network(tiny_engine):
    scene = probe(CAMERAS, (112, 56))
    plain, searched = (
        add_search(
            tiny_engine.propose(scene), tiny_engine, scene, Settings().updated({"search": s})
        )
        for s in (False, True)
    )
    assert (plain.searched, "search" in searched.timings) == (None, True)
    again = tiny_engine.score(plain.scene_tokens, scene.ego_vector(), plain.candidates)
    np.testing.assert_allclose(again, plain.logits, atol=1e-5)
    for shares in tiny_engine.attention(scene.images).values():
        assert shares.shape == (4, 8)
        assert 0.3 < shares.sum() < 1  # the rest goes to the registers themselves

import math

import numpy as np
import pytest
from rcl_interfaces.msg import ParameterType

from drivor_ros.core.observation import SUB_SCORES

pytestmark = pytest.mark.usefixtures("plan_messages")
NAMES = [f"weights.{name}" for name in SUB_SCORES]


def weights(car):
    return [car.get(name).double_value for name in NAMES]


def test_an_integer_weight_is_stored_as_a_double_and_reranks(driving):
    assert driving.set({"weights.ttc": 7}).successful
    assert driving.get("weights.ttc").type == ParameterType.PARAMETER_DOUBLE
    assert driving.get("style").string_value == "custom"
    driving.wait(lambda: len(driving.plans) == 2)
    plan = driving.plans[-1]
    assert (list(plan.weights), plan.style) == ([1, 1, 1, 7, 5, 2], "custom")
    assert plan.header == driving.plans[0].header


def test_a_style_sets_the_weights_and_its_plan_can_be_recomputed(driving):
    assert driving.set({"style": "navsim_v2"}).successful
    assert weights(driving) == [10, 13, 6, 14, 15, 2]
    assert driving.get("style").string_value == "navsim_v2"
    driving.wait(lambda: len(driving.plans) == 2)
    plan = driving.plans[-1]
    for candidate in plan.candidates:
        p, w = candidate.sub_scores, plan.weights
        assert candidate.total == pytest.approx(w[:3] @ np.log(p[:3]) + np.log(w[3:] @ p[3:]))
    assert plan.selected == np.argmax([candidate.total for candidate in plan.candidates])
    assert plan.speeds[0] == pytest.approx(5)


def test_several_weights_in_one_request_give_one_plan(driving):
    driving.set(dict.fromkeys(NAMES, 3.0))
    driving.pause(0.3)
    assert [list(plan.weights) for plan in driving.plans[1:]] == [[3.0] * 6]


def test_bad_changes_are_refused_with_the_reason(driving):
    for change, reason in [
        ({"weights.ttc": -1}, "greater than or equal to 0"),
        ({"weights.ttc": -1.0}, "out of range"),
        ({"weights.ttc": math.nan}, "out of range"),
        ({"weights.ttc": 1000}, "less than or equal to 100"),
        ({"weights.ttc": "high"}, "valid number"),
        ({"weights.ttc": True}, "cannot be True"),
        ({"weights.ttc": None}, "valid number"),
        (dict.fromkeys(NAMES[3:], 0), "cannot all be 0"),
        ({"style": "sporty"}, "balanced"),
        ({"weights.tcc": 1.0}, "weights.tcc"),
        ({"markers.color_by": "speed"}, "'total'"),
        ({"max_plan_age": 9.0}, "read-only"),
    ]:
        result = driving.set(change, atomically=True)
        assert not result.successful
        assert reason in result.reason
    assert weights(driving) == [1, 1, 1, 5, 5, 2]
    assert driving.get("style").string_value == "balanced"
    assert len(driving.plans) == 1


def test_a_stale_plan_is_not_republished(driving):
    driving.set_clock(101)
    driving.withdrawn()
    driving.set({"weights.ttc": 1.0})
    driving.pause(0.2)
    assert len(driving.paths) == 2
    assert driving.plans[-1].selected == -1
    assert "Input stopped" in driving.plans[-1].withdrawn


def test_weights_have_what_a_slider_needs(driving):
    for descriptor in driving.call(driving.parameters.describe_parameters(NAMES)).descriptors:
        assert descriptor.description
        assert not descriptor.read_only
        assert descriptor.floating_point_range[0].to_value == 100


def test_markers_change_colour_live(driving):
    arrays = driving.heard["markers"]
    driving.wait(lambda: arrays)
    assert driving.set({"markers.color_by": "comfort"}).successful
    driving.wait(lambda: len(arrays) == 2)
    assert arrays[0].markers[0].colors != arrays[1].markers[0].colors


def test_attention_and_the_search_are_switched_live(driving):
    views = driving.heard["view/compressed"]
    driving.wait(lambda: views)
    assert driving.set({"view.attention": True, "search": True}).successful
    driving.wait(lambda: len(views) == 2)
    assert views[0].data != views[1].data
    assert driving.plans[-1].selected_by == "total"  # a re-rank does not search
    driving.frame()
    assert "search" in [timing.stage for timing in driving.plans[-1].timings]
    assert len(driving.plans[-1].candidates) == 64 + driving.plans[-1].last_is_searched


def test_a_change_that_is_not_about_the_choice_leaves_the_path(car, start):
    car.power_on()
    start({"steadiness": 10.0, "search": True})
    car.connect()
    for _ in range(3):
        car.frame()
    before, count = car.plans[-1], len(car.plans)
    assert before.selected_by != "total"
    assert car.set({"markers.color_by": "comfort"}).successful
    car.wait(lambda: len(car.plans) == len(car.paths) == count + 1)
    assert (car.plans[-1].selected, car.plans[-1].selected_by) == (
        before.selected,
        before.selected_by,
    )
    assert car.paths[-1] == car.paths[-2]

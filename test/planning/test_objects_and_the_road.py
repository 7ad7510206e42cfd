"""The choice among several candidates, given objects or a map."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from drivor_ros.benchmark.rules import measure_rules
from drivor_ros.core.observation import Command
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.planning.spline import densify
from drivor_ros.settings.schema import Settings
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.prediction import Kind, predict
from drivor_ros.world.road_map import RoadMap
from support import ROOT
from support.networks import arc, proposals

SETTINGS = Settings()
FRONT = SETTINGS.vehicle.front
GOOD, BETTER = [3.0] * 6, [4.0] * 6
motions = st.tuples(st.floats(0, 25), st.floats(-3, 2.5), st.floats(-0.004, 0.004))


def cars(*rows, paths=None):
    """Each is x, y and a speed along x."""
    x, y, speed = np.array(rows, float).T
    names, zeros = [f"car {n}" for n in range(len(rows))], np.zeros(len(rows))
    poses, sizes = np.column_stack([x, y, zeros]), np.tile((4.0, 2.0), (len(rows), 1))
    motions = np.column_stack([speed, zeros, zeros, zeros])
    return predict(names, poses, sizes, np.full(len(rows), Kind.VEHICLE), motions, paths or {})


def strip(half_width):
    outline = np.array([(-20.0, -1), (300, -1), (300, 1), (-20, 1)]) * (1, half_width)
    return MapViewer(RoadMap([[outline]], [])).view(np.zeros(3), Command.STRAIGHT, None)


@given(motions)
def test_objects_and_a_map_that_are_not_in_the_way_leave_the_path_unchanged(motion):
    context = Context(motion[0], objects=cars((-30, 0, 0), (20, 45, 3)), map=strip(80))
    plan = choose(proposals(arc(*motion)), context, SETTINGS)
    np.testing.assert_array_equal(plan.trajectory.poses, densify(arc(*motion), motion[0]).poses)


@given(st.floats(0, 25), st.floats(-3, 2.5), st.floats(0, 120), st.floats(0, 0.3))
def test_no_plan_hits_a_stopped_car_that_it_could_stop_for(speed, acceleration, gap, delay):
    assume(gap > 1 + speed * (delay + 0.4) + speed**2 / 12)
    context = Context(speed, delay=delay, objects=cars((FRONT + gap + 2, 0, 0)))
    plan = choose(proposals(arc(speed, acceleration)), context, SETTINGS)
    path, free = plan.trajectory, densify(arc(speed, acceleration), speed)
    assert plan.faults == [""]
    assert path.distances[-1] < gap
    assert (path.speeds <= free.speeds + 1e-9).all()
    is_more_than_firm = np.diff(path.speeds) < np.minimum(np.diff(free.speeds), -0.3) - 1e-6
    first = is_more_than_firm.argmax()
    assert (
        not is_more_than_firm.any() or gap - path.distances[first] <= 2.2 * path.speeds[first] + 1
    )


def test_a_free_candidate_beats_a_better_one_that_must_stop_short():
    output = proposals(arc(8), arc(8, 0, 0.02), logits=[BETTER, GOOD])
    plan = choose(output, Context(8, objects=cars((28, 0, 0))), SETTINGS)
    assert (plan.selected, plan.selected_by, plan.slowing) == (1, "rules", None)
    assert plan.remarks[0] == ("time gap", "car 0", "")
    np.testing.assert_array_equal(plan.totals, choose(output, Context(8), SETTINGS).totals)


@pytest.mark.parametrize("objection", ["the map's", "the network's"])
def test_it_stops_rather_than_dodge_off_the_road(objection):
    dodging = GOOD if objection == "the map's" else [3, -2, 3, 3, 3, 3]
    context = Context(8, objects=cars((28, 0, 0)), map=strip(3) if dodging is GOOD else None)
    plan = choose(proposals(arc(8), arc(8, 0, 0.02), logits=[BETTER, dodging]), context, SETTINGS)
    assert (plan.selected, plan.slowing.reason) == (0, "time gap")


@pytest.mark.parametrize(("gap", "selected"), [(2.5, 1), (5.0, 0)])
def test_a_stop_that_comes_late_is_made_along_the_line_with_most_room(gap, selected):
    """The first car stands half in the way, and the second blocks the line that misses it."""
    objects = cars((FRONT + gap + 2, 2.0, 0), (FRONT + 10, -2.0, 0))
    output = proposals(arc(3), arc(3, 0, -0.03), logits=[BETTER, GOOD])
    plan = choose(output, Context(3, objects=objects), SETTINGS)
    assert plan.faults == ["", ""] and all(remark.slowed_by for remark in plan.remarks)
    assert plan.selected == selected


def test_of_vetoed_candidates_it_brakes_along_the_one_of_least_harm():
    output = proposals(arc(14), arc(14, 0, -0.04), logits=[BETTER, GOOD])
    plan = choose(output, Context(14, objects=cars((20, 0.5, 0)), map=strip(3)), SETTINGS)
    assert plan.faults == ["collision", "leaves the road"]
    assert (plan.selected, plan.is_emergency, plan.trajectory.speeds[-1]) == (1, True, 0)


def test_a_predicted_path_is_believed_before_the_velocity():
    swerving = np.array([(0, 12, 3.5, 0), (2, 20, 0, 0), (6, 36, 0, 0)], float)
    for paths, reason in (None, None), ({0: [swerving]}, "collision"):
        context = Context(8, objects=cars((12, 3.5, 4), paths=paths))
        slowing = choose(proposals(arc(8)), context, SETTINGS).slowing
        assert (slowing and slowing.reason) == reason


def test_a_stop_beyond_the_plans_end_bounds_the_speed_round_a_bend():
    turns = np.linspace(0, 1, 150)
    route = np.column_stack([300 * np.sin(turns), 300 * (1 - np.cos(turns)), turns])
    context = Context(25, route=route, stop_lines=route[[75]])
    assert choose(proposals(arc(25, 0, 1 / 300)), context, SETTINGS).slowing.stop > 140
    assert not choose(
        proposals(arc(25, 0, 1 / 300)), replace(context, route=None), SETTINGS
    ).slowing


def test_nothing_is_compiled_after_the_start():
    script = "from support.compiling import compiled_late; print(compiled_late())"
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "test", capture_output=True)
    assert result.stdout.decode().strip() == "[]", result.stderr.decode()


def test_the_benchmark_is_busy_and_its_second_map_ten_times_as_large():
    result = measure_rules(5)
    assert result["tenfold_map"]["lanes"] >= 10 * result["map"]["lanes"]
    assert result["slowed"] > 0.5


@given(st.floats(1e3, 3e38), st.integers(0, 2))
def test_a_candidate_of_any_size_is_only_vetoed(size, axis):
    wild = arc(8)
    wild[3:, axis] = size
    context = Context(8, to_the_goal=40.0, objects=cars((28, 0, 0)), map=strip(3))
    plan = choose(proposals(wild, arc(8), logits=[BETTER, GOOD]), context, SETTINGS)
    assert plan.selected == 1 or axis == 2  # a heading may be whole turns
    assert np.isfinite(plan.trajectory.poses).all()


@pytest.mark.parametrize(("aside", "heading", "brakes"), [(3.8, 0.12, False), (0.0, 0.0, True)])
def test_an_oncoming_car_is_braked_for_in_our_lane_but_not_as_it_enters_a_bend(
    aside, heading, brakes
):
    pose, velocity = (
        [(40, aside, np.pi + heading)],
        -8 * np.array([np.cos(heading), np.sin(heading)]),
    )
    motion = np.array([(*velocity, 0, 0)])
    objects = predict(["a"], np.array(pose), np.array([(4.0, 2)]), np.zeros(1, int), motion, {})
    assert bool(choose(proposals(arc(8)), Context(8, objects=objects), SETTINGS).slowing) == brakes

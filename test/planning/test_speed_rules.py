"""The speed limit, the goal and stop lines, on made-up candidates."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.planning.spline import densify
from drivor_ros.settings.schema import Settings
from support.networks import arc, proposals

FRONT = Settings().vehicle.front
motions = st.tuples(st.floats(0, 25), st.floats(-3, 2.5), st.floats(-0.004, 0.004))


def plan_for(motion, limit=60.0, **context):
    settings = Settings().updated({"speed_limit": limit})
    return choose(proposals(arc(*motion)), Context(motion[0], **context), settings)


def line_at(distance, curvature=0.0):
    """Where the bumper is when the axle has gone so far."""
    turn = curvature * distance
    chord = distance * np.sinc(turn / math.tau)
    axle = chord * np.array([math.cos(turn / 2), math.sin(turn / 2)])
    return np.array([[*(axle + FRONT * np.array([math.cos(turn), math.sin(turn)])), turn]])


def braking(trajectory):
    return -np.diff(trajectory.speeds) / 0.1


@given(motions)
def test_without_these_inputs_the_path_is_unchanged(motion):
    plan = plan_for(motion, to_the_goal=2000.0, stop_lines=line_at(900.0))
    assert plan.slowing is None
    np.testing.assert_array_equal(plan.trajectory.poses, densify(arc(*motion), motion[0]).poses)


@given(motions, st.floats(0, 30), st.floats(0, 0.3))
def test_no_plan_speeds_up_beyond_a_limit_and_one_too_fast_brakes_gently(motion, limit, delay):
    path, free = plan_for(motion, limit, delay=delay).trajectory, densify(arc(*motion), motion[0])
    assert (path.speeds[1:] <= np.maximum(limit, path.speeds[:-1]) + 1e-6).all()
    assert path.speeds[-1] <= max(limit, motion[0] - 6) + 1e-6
    assert braking(path).max() <= max(2, braking(free).max()) + 1e-6
    assert (path.distances <= free.distances + 1e-6).all()
    assert np.abs(np.interp(path.poses[:, 0], *free.poses.T[:2]) - path.poses[:, 1]).max() < 0.01


@given(motions, st.floats(0, 120), st.floats(0, 0.3), st.booleans())
def test_no_plan_passes_a_stop_that_it_could_make(motion, room, delay, is_the_goal):
    speed, hardest = motion[0], 3 if is_the_goal else 6
    assume(room > speed**2 / (2 * hardest) + speed * (delay + 0.4) + (0 if is_the_goal else 0.75))
    assume(is_the_goal or abs(motion[2]) * room**2 < 4)
    stop = {"to_the_goal": room} if is_the_goal else {"stop_lines": line_at(room, motion[2])}
    path = plan_for(motion, delay=delay, **stop).trajectory
    left = room - path.distances[-1]
    assert left > -0.05
    assert path.speeds[-1] ** 2 <= 2 * hardest * max(left, 0) + 1e-6  # also beyond the horizon


def test_a_stop_in_good_time_is_gentle_and_its_jerk_bounded():
    path = plan_for((8, 0, 0), to_the_goal=30.0).trajectory
    assert 1 < braking(path).max() <= 2
    assert np.abs(np.diff(braking(path))).max() / 0.1 <= 5 + 1e-6


def test_a_late_stop_is_braked_for_harder_at_first():
    path = plan_for((5, 0, 0), to_the_goal=7.0).trajectory
    assert 2 < braking(path)[:10].max() <= 3 + 1e-9
    assert braking(path)[20:].max() < 1.5


def test_only_a_stop_line_asks_for_more_than_firm_braking():
    assert braking(plan_for((12, 0, 0), to_the_goal=5.0).trajectory).max() == pytest.approx(3)
    assert braking(plan_for((12, 0, 0), stop_lines=line_at(5.0)).trajectory).max() == pytest.approx(
        6
    )


@pytest.mark.parametrize(
    "line", [(-2, 0, 0), (1, 0, 0), (12, 0, math.pi), (12, 0, math.pi / 2), (12, 3.6, 0)]
)
def test_a_line_that_is_behind_faces_away_or_is_of_another_lane_does_nothing(line):
    assert plan_for((5, 0, 0), stop_lines=np.array([line], float)).slowing is None


@pytest.mark.parametrize(
    ("reason", "given"),
    [
        ("speed limit", {"limit": 0.0}),
        ("goal", {"to_the_goal": 0.1}),
        ("goal", {"to_the_goal": -30.0}),
        ("stop line", {"stop_lines": line_at(0.8)}),
        ("stop line", {"stop_lines": line_at(-0.5)}),
    ],
)
def test_a_car_at_rest_is_held(reason, given):
    plan = plan_for((0, 2, 0), **given)
    assert plan.slowing.reason == reason
    assert not plan.trajectory.poses.any()

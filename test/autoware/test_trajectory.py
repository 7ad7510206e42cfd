"""What Autoware's controller and validator need of a trajectory."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import planar
from drivor_ros.core.stamps import SECOND, nanoseconds, stamp_of
from drivor_ros.network.engine import shared_engine
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.pipeline.results import Decision, Withdrawal
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.ros.messages.autoware import braking_message, trajectory_message
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.car import VEHICLE, Controls
from drivor_ros.sim.sensors import Sensors, default_rig
from drivor_ros.sim.world import World
from drivor_ros.world.motion import ACCELERATION, SPEED
from drivor_ros.world.polylines import distances_of
from support.autoware import ControllerModel, table_of
from support.errands import OPEN_ROAD, RecordingLink, route_to
from support.networks import TIMES, arc, proposals
from support.slow import some_quick

TIME, X, Y, HEADING, VELOCITY, RATE = range(6)
STAMP, SETTINGS = 100 * SECOND, Settings()
motions = st.tuples(st.floats(0, 30), st.floats(-8, 2.5), st.floats(-0.003, 0.003))


def decision_for(candidate, speed, **context):
    capture = SimpleNamespace(stamp=STAMP, ego=SimpleNamespace(frame="map", pose=planar(0, 0, 0)))
    return Decision(capture, choose(proposals(candidate), Context(speed, **context), SETTINGS))


def planned(candidate, speed, **context):
    message = trajectory_message(bag_type, decision_for(candidate, speed, **context), SETTINGS)
    assert (stamp_of(message), message.header.frame_id) == (STAMP, "map")
    return table_of(message)


def braking(candidate, speed, begun, now):
    withdrawal = Withdrawal(
        STAMP + nanoseconds(begun), "map", None, decision_for(candidate, speed), np.eye(4)
    )
    message = braking_message(bag_type, withdrawal, STAMP + nanoseconds(now), SETTINGS)
    assert stamp_of(message) == STAMP + nanoseconds(now)
    return table_of(message)


def first_stop(table):
    return distances_of(table[:, X : Y + 1])[np.argmax(table[:, VELOCITY] < 1e-3)]


def assert_valid(table):
    steps, speeds = np.diff(table, axis=0), table[:, VELOCITY]
    lengths = np.hypot(steps[:, X], steps[:, Y])
    assert np.isfinite(table).all()
    assert table[0, TIME] == 0
    assert (steps[:, TIME] > 0).all()
    assert ((lengths > 0.009) & (lengths < 100)).all()
    assert (np.cos(np.arctan2(steps[:, Y], steps[:, X]) - table[:-1, HEADING]) > 0.9).all()
    assert np.abs(table[:, RATE]).max() < 9.8
    assert lengths.sum() >= speeds[0] ** 2 / 6 - 2
    assert not speeds[np.argmax(speeds < 1e-3) :].any()
    assert not speeds[-3:].any()  # so the car is never on its last segment


@given(motions, st.floats(-2, 200))
def test_every_plan_passes_the_validator(motion, to_the_goal):
    assert_valid(planned(arc(*motion), motion[0], to_the_goal=to_the_goal))


@given(motions, st.floats(0, 5), st.floats(0, 8))
def test_every_withdrawal_does_and_never_speeds_up(motion, begun, later):
    table = braking(arc(*motion), motion[0], begun, begun + later)
    assert_valid(table)
    assert (np.diff(table[:, VELOCITY]) <= 0).all()


def test_under_way_its_points_are_the_plans_at_their_times():
    table = planned(arc(12, 1), 12)
    times = table[table[:, VELOCITY] > 0, TIME]
    np.testing.assert_allclose(table[: len(times), X], 12 * times + times**2 / 2, atol=1e-3)
    np.testing.assert_allclose(table[: len(times), VELOCITY], 12 + times, atol=1e-3)
    assert times[-1] == 4
    assert table[1, X] < 0.2  # the validator takes a long first segment for a shift


@pytest.mark.parametrize("acceleration", [0.2, 1, 2.5])
def test_pulling_away_it_leads_with_the_engage_speed(acceleration):
    table = planned(arc(0, acceleration), 0)
    assert table[0, VELOCITY] == table[table[:, VELOCITY] > 0, VELOCITY].min() == 0.25
    assert first_stop(table) > 0.5
    assert table[0, RATE] >= 0


WAITS_FIRST = np.column_stack([np.maximum(TIMES - 1, 0) ** 2, 0 * TIMES, 0 * TIMES])


@pytest.mark.parametrize(
    ("candidate", "context"),
    [(arc(0), {}), (arc(0, 1), {"to_the_goal": 0.45}), (arc(0, 0.05), {}), (WAITS_FIRST, {})],
    ids=["standing", "at the goal", "creeping", "waiting first"],
)
def test_holding_all_its_speeds_are_exactly_zero(candidate, context):
    table = planned(candidate, 0, **context)
    assert not table[:, VELOCITY:].any()
    assert_valid(table)


def test_at_rest_its_end_stays_in_place_since_the_controller_waits_for_that():
    plans = [planned(arc(0, 0.7, 0.1), 0, to_the_goal=0.0), planned(arc(0, 0.7, 0.1), 0)]
    plans.append(planned(arc(0, 2, 0.12), 0))
    ends = np.array([table[-1, X : Y + 1] for table in plans])
    assert np.linalg.norm(ends - ends[0], axis=1).max() < 0.15


def test_its_first_zero_is_at_the_goal():
    assert first_stop(planned(arc(1.5), 1.5, to_the_goal=2.0)) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("later", [0, 1, 3.9])
def test_a_withdrawal_begins_where_the_car_is_at_its_stamp(later):
    table = braking(arc(10), 10, 0.5, 0.5 + later)
    times = later + table[table[:, VELOCITY] > 0, TIME]
    np.testing.assert_allclose(table[: len(times), X], 5 + 10 * times - 1.25 * times**2, atol=5e-3)
    np.testing.assert_allclose(table[: len(times), VELOCITY], 10 - 2.5 * times, atol=1e-3)
    assert table[0, X] + first_stop(table) == pytest.approx(25, abs=0.02)


def test_a_withdrawal_does_not_pull_away():
    assert not braking(arc(0, 2), 0, 0.0, 0.2)[:, VELOCITY].any()


@pytest.mark.parametrize("seed", some_quick(OPEN_ROAD[:2], 1))
def test_a_model_of_the_controller_pulls_away_and_rests_at_the_goal(seed):
    world, settings = World(seed, 40, density=0), load_settings(checkpoint="demo")
    world.state[SPEED] = world.state[ACCELERATION] = 0.0
    link = RecordingLink(Sensors(world, default_rig()), shared_engine(settings), settings)
    link.send("route", route_to(world, 30))
    controller = ControllerModel()

    def obey_the_trajectory(*_):
        message = trajectory_message(bag_type, link.pipeline.supervisor.drivable, settings)
        acceleration, (x, y, _) = controller.command(message, world.state[:3], world.state[SPEED])
        steering = math.atan(2 * VEHICLE.wheelbase * y / (x**2 + y**2))
        world.drive_with(Controls(acceleration, steering))

    world.drive_along = obey_the_trajectory
    link.run(16)
    assert (world.distance, world.state[SPEED]) == pytest.approx((30, 0), abs=0.5)
    assert controller.is_stopped
    assert not world.failure()

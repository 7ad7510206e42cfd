import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivor_ros.core.geometry import planar, to_parent
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.following.follower import State
from drivor_ros.settings.schema import Settings
from support.slow import some_quick
from support.vehicle import STEP, Rig, path_message, road

STRAIGHT = road((400, 0))
BEND = road((10, 0), (150, 1 / 50))
ROADS = {
    "a tight junction": (4.0, road((15, 0), (12, 1 / 8), (15, 0), (12, -1 / 8), (60, 0))),
    "an S-bend in town": (9.0, road((20, 0), (40, 1 / 30), (40, -1 / 30), (120, 0))),
    "a country road": (22.0, road((40, 0), (120, 1 / 200), (120, -1 / 200), (200, 0))),
}


def speeds(rig):
    return np.array([drive.speed for drive in rig.drives])


def test_it_sends_nothing_until_engaged_and_that_needs_a_fresh_path():
    rig = Rig(STRAIGHT, 5)
    with pytest.raises(Refusal, match="No fresh odometry"):
        rig.follower.engage(rig.now)
    rig.run(0.3, paths=False)
    with pytest.raises(Refusal, match="No fresh path: none has come"):
        rig.follower.engage(rig.now)
    rig.run(0.3)
    rig.run(0.6, paths=False)
    with pytest.raises(Refusal, match=r"No fresh path: the last is 0\.\d+ s old"):
        rig.follower.engage(rig.now)
    assert set(rig.drives) == {None}
    rig.engage().run(0.1)
    np.testing.assert_allclose(speeds(rig), 5, atol=0.01)
    rig.follower.disengage()
    rig.run(STEP)
    assert rig.drives[-1] is None


@pytest.mark.parametrize("slope", [-0.05, 0.05])
@pytest.mark.parametrize("lag", some_quick([0.35, 0.2, 0.05], 1))
@pytest.mark.parametrize("name", ROADS)
def test_it_stays_on_the_path_with_sluggish_actuators_on_a_slope(name, lag, slope):
    speed, way = ROADS[name]
    rig = Rig(way, speed, lag=lag, slope=slope).engage()
    rig.run(15)
    assert rig.follower.state == State.FOLLOWING
    assert max(rig.errors) < 0.3
    assert rig.speed == pytest.approx(speed, abs=0.5)


@pytest.mark.parametrize("slope", [-0.05, 0, 0.05])
def test_it_pulls_away_rests_where_the_path_does_and_goes_on(slope):
    rig = Rig(BEND, 0, slope=slope).engage()
    rig.cruise, rig.stop_at = 8, 60
    rig.run(20)
    assert max(rig.speeds) > 7
    assert (rig.speed, rig.along) == pytest.approx((0, 60), abs=0.3)
    rig.stop_at = math.inf
    rig.run(3)
    assert rig.speed > 2


@pytest.mark.parametrize("curvature", [-1 / 8, 1 / 20])
def test_it_keeps_its_wheels_turned_as_it_stops_in_a_bend(curvature):
    rig = Rig(road((10, 0), (20, curvature)), 4).engage()
    rig.stop_at = 22
    rig.run(10)
    assert rig.speed == pytest.approx(0, abs=0.01)
    wheelbase = Settings().vehicle.wheelbase
    last = [drive.steering for drive in rig.drives if drive and drive.speed > 0.3][-1]
    assert last == pytest.approx(math.atan(wheelbase * curvature), rel=0.15)


@pytest.mark.parametrize("fault", ["silence", "withdrawal", "another frame", "far away", "NaN"])
def test_without_a_path_it_brakes_along_the_last_and_holds(fault):
    rig = Rig(BEND, 10).engage()
    rig.run(2)
    poses = np.outer(np.arange(41), (1, 0, 0)) + rig.pose
    bad = {
        "withdrawal": path_message([], rig.t),
        "another frame": path_message(poses, rig.t, "map"),
        "far away": path_message(poses + np.array([0, 9, 0]), rig.t),
        "NaN": path_message(poses * (1, math.nan, 1), rig.t),
    }
    if fault in bad:
        rig.follower.add_path(bad[fault], rig.now)
    rig.drives.clear()
    rig.run(7, paths=False)
    start = 1 if fault in bad else round(0.5 / STEP)
    np.testing.assert_allclose(np.diff(speeds(rig))[start : start + 150] / STEP, -2.5, atol=1e-6)
    assert (rig.speed, rig.follower.state) == (0, State.HOLDING)
    assert max(rig.errors) < 0.3

    rig.run(2)
    assert (rig.speed, rig.follower.state) == (0, State.HOLDING)
    rig.engage().run(2)
    assert rig.speed > 1


def test_once_ended_it_brakes_to_rest_although_paths_still_come():
    rig = Rig(BEND, 10).engage()
    rig.run(2)
    rig.follower.end()
    rig.run(7)
    assert (rig.speed, rig.follower.fault.cause) == (0, Cause.SHUTDOWN)
    assert np.diff(speeds(rig)).min() / STEP == pytest.approx(-2.5)


def test_engaged_above_its_top_speed_it_comes_down_gently():
    rig = Rig(STRAIGHT, 10, {"follower.max_speed": 4}).engage()
    rig.run(4)
    assert np.diff(speeds(rig)).min() / STEP == pytest.approx(-2.5)
    assert speeds(rig)[-1] == 4


def test_a_fault_that_passes_before_the_car_rests_needs_no_engaging():
    rig = Rig(STRAIGHT, 10).engage()
    rig.run(1.5, paths=False)
    assert rig.follower.state == State.BRAKING
    rig.run(6)
    assert (rig.follower.state, round(rig.speed)) == (State.FOLLOWING, 10)


def test_it_brakes_harder_where_the_last_path_ends_too_soon():
    rig = Rig(STRAIGHT, 25).engage()
    rig.run(0.1)
    end = rig.along + 100
    rig.run(12, paths=False)
    assert rig.speed == 0
    assert end - 8 < rig.along < end


def test_a_fault_does_not_ease_braking_that_was_under_way():
    rig = Rig(STRAIGHT, 12).engage()
    rig.stop_at = rig.along + 20  # 3.6 m/s²
    rig.run(0.5)
    rig.run(6, paths=False)
    assert rig.along < rig.stop_at + 1


def test_without_odometry_it_brakes_and_holds_its_steering():
    rig = Rig(BEND, 8).engage()
    rig.run(3)
    rig.run(0.32, odometry=False)
    rig.drives.clear()
    rig.run(4, odometry=False)
    [steering] = {drive.steering for drive in rig.drives}
    assert steering == pytest.approx(math.atan(3.089 / 50), abs=0.005)
    np.testing.assert_allclose(np.diff(speeds(rig))[:100] / STEP, -2.5)
    assert (rig.follower.state, rig.follower.fault.cause) == (State.HOLDING, Cause.STALE_ODOMETRY)


@pytest.mark.parametrize("paths", [True, False])
@pytest.mark.parametrize("jump", [(0, 1.5, 0), (300, -40, 2)])
def test_a_localisation_jump_does_not_make_it_swerve(jump, paths):
    rig = Rig(BEND, 8).engage()
    rig.run(2)
    rig.origin = planar(*jump)
    rig.run(5, paths=paths)
    assert max(rig.errors) < 0.3
    assert rig.follower.state == (State.FOLLOWING if paths else State.HOLDING)


def test_when_time_goes_back_it_brakes_until_there_is_a_new_path():
    rig = Rig(STRAIGHT, 8).engage()
    rig.run(2)
    rig.ticks -= 500
    rig.run(0.3, paths=False)
    assert rig.follower.state == State.BRAKING
    rig.run(0.3)
    assert rig.follower.state == State.FOLLOWING


def test_an_offset_odometry_is_moved_to_the_axle():
    class Offset(Rig):
        def odometry(self):
            message, ahead = super().odometry(), planar(*self.pose) @ planar(1.5, 0, 0)
            message.pose.pose.position.x, message.pose.pose.position.y = ahead[:2, 3]
            message.twist.twist.linear.y = 1.5 * message.twist.twist.angular.z
            return message

    speed, way = ROADS["a tight junction"]
    plain, offset = Rig(way, speed), Offset(way, speed, {"odometry.offset.x": 1.5})
    for rig in plain, offset:
        rig.engage().run(8)
    np.testing.assert_allclose(offset.pose, plain.pose, atol=1e-3)


@settings(max_examples=25)
@given(
    st.floats(0, 28),
    st.lists(st.tuples(st.floats(0, 60), st.floats(-0.5, 0.5), st.booleans()), max_size=6),
)
def test_commands_keep_within_the_limits_whatever_the_paths(speed, wishes):
    rig = Rig(STRAIGHT, speed).engage()
    rig.run(STEP)
    for wished_speed, curvature, odometry in wishes:
        way = road((250, curvature))[np.round(np.arange(41) * wished_speed).astype(int), 1:]
        rig.follower.add_path(path_message(to_parent(rig.pose, way), rig.t), rig.now)
        rig.run(0.4, paths=False, odometry=odometry)
    commands = np.array(rig.drives)
    changes = np.diff(commands, axis=0) / STEP
    assert ((commands[:, 0] >= 0) & (commands[:, 0] <= 30) & (np.abs(commands[:, 1]) <= 0.6)).all()
    assert ((changes[:, 0] > -6.001) & (changes[:, 0] < 2.501) & (abs(changes[:, 1]) < 0.801)).all()

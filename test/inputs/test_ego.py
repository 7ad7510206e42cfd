import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import rigid, xyz
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.problems import Cause
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.inputs.collector import Collector
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.ros.messages.plan import path_message
from drivor_ros.settings.schema import Settings
from support.drives import Motion, collect, drive
from support.networks import arc, proposals

NORTH = math.pi / 2


def odometry(events):
    return [message for role, message, _ in events if role == "odometry"]


def planned(capture, candidate):
    return Decision(
        capture, choose(proposals(candidate), Context(capture.ego.velocity[0]), Settings())
    )


def path(capture, candidate):
    message = path_message(bag_type, planned(capture, candidate))
    return np.array([xyz(stamped.pose.position) for stamped in message.poses])


def test_the_pose_is_interpolated_to_the_capture_time():
    motion = Motion(10, 0.3, start=(0, 0, 3.1))  # the heading wraps on the way
    events = drive(motion, 100.013)
    events = [e for e in events if e[0] != "odometry"] + [
        e for e in drive(motion) if e[0] == "odometry"
    ]
    captures, _ = collect(sorted(events, key=lambda event: event[2]))
    assert len(captures) == 10
    for capture in captures:
        np.testing.assert_allclose(capture.ego.pose, motion.pose(capture.stamp / SECOND), atol=1e-3)


def test_map_coordinates_lose_no_precision_and_stay_out_of_the_markers():
    [near], [far] = (
        collect(drive(Motion(start=(*at, 1)), frames=1))[0] for at in ((0, 0), (388096, 3948996))
    )
    candidate = arc(5, 0, 0.02).astype(np.float32)
    shifted = path(far, candidate) - (388096, 3948996, 0)
    np.testing.assert_allclose(shifted, path(near, candidate), atol=1e-6)
    markers = (markers_message(bag_type, planned(c, candidate), Settings()) for c in (near, far))
    assert len({repr(message) for message in markers}) == 1


def test_heading_north_a_plan_to_the_left_ends_to_the_west():
    [capture], _ = collect(drive(Motion(start=(0, 0, NORTH)), frames=1))
    x, y, _ = path(capture, arc(5, 0, 0.05))[-1]
    assert x < -5
    assert y > 10


def test_the_path_follows_pitch_and_height():
    uphill, events = Rotation.from_euler("y", -0.1).as_matrix(), drive(frames=1)
    for index, (role, _, now) in enumerate(events):
        if role == "odometry":
            where = rigid(uphill, uphill[:, 0] * 5 * (now / SECOND - 100) + (0, 0, 300))
            events[index] = role, sensors.odometry(bag_type, now, "odom", where, (5,), ()), now
    [capture], _ = collect(events)
    np.testing.assert_allclose(path(capture, arc(5))[[0, -1], 2], [300, 300 + 20 * math.sin(0.1)])


def test_odometry_ahead_of_the_axle_is_moved_back():
    motion = Motion(yaw_rate=0.3, ahead=1.5)
    [capture], _ = collect(drive(motion, frames=1), {"odometry.offset.x": 1.5})
    assert capture.ego.velocity == pytest.approx((5, 0), abs=1e-9)
    assert capture.ego.acceleration == pytest.approx((0, 1.5), abs=1e-9)
    np.testing.assert_allclose(path(capture, arc(5))[0], 0, atol=1e-9)


@pytest.mark.parametrize("rate", [10, 50, 200])
@pytest.mark.parametrize(
    ("motion", "expected"), [(Motion(10, 0.2), (0, 2)), (Motion(10, 0, -2), (-2, 0))]
)
def test_acceleration_is_derived_from_noisy_odometry(motion, expected, rate):
    events, random = drive(motion, frames=30, odometry_rate=rate), np.random.default_rng(0)
    for message in odometry(events):
        message.twist.twist.linear.x += random.normal(0, 0.03)
        message.twist.twist.angular.z += random.normal(0, 0.005)
        message.pose.pose.position.y += random.normal(0, 0.03)
    captures, problems = collect(events)
    assert not problems
    np.testing.assert_allclose(
        [c.ego.acceleration for c in captures[3:]], [expected] * 27, atol=0.3
    )


@pytest.mark.parametrize(
    ("frame", "value", "used"),
    [("base_link", 1.25, 1.25), ("imu", 1.25, 0), ("base_link", math.nan, 0)],
)
def test_the_acceleration_topic_is_used_while_it_can_be_trusted(frame, value, used):
    accel = bag_type("geometry_msgs/msg/Accel")(linear=basic.vector(bag_type, value))
    message = bag_type("geometry_msgs/msg/AccelWithCovarianceStamped")(
        header=basic.header(bag_type, nanoseconds(99.95), frame),
        accel=bag_type("geometry_msgs/msg/AccelWithCovariance")(accel=accel),
    )
    collector = Collector(Settings(), CAMERAS)
    captures, _ = collect([("acceleration", message, 0), *drive()], collector=collector)
    assert [c.ego.acceleration[0] for c in (captures[0], captures[-1])] == pytest.approx([used, 0])
    assert collector.acceleration.problem.cause == Cause.ACCELERATION_UNUSED


@pytest.mark.parametrize("rate", [10, 50])
@pytest.mark.parametrize("heading", [NORTH, math.pi, 0.15])
def test_a_twist_in_the_world_frame_is_named_and_can_be_declared(heading, rate):
    events = drive(Motion(10, start=(0, 0, heading)), odometry_rate=rate)
    events = [event for event in events if event[2] >= nanoseconds(100)]  # no history to go on
    for message in odometry(events):
        message.twist.twist.linear = basic.vector(
            bag_type, 10 * np.cos(heading), 10 * np.sin(heading)
        )
    captures, problems = collect(events)
    assert not captures
    assert "odometry.twist_frame" in str(problems[-1])
    assert problems[-1].cause == Cause.TWIST_FRAME
    captures, _ = collect(events, {"odometry.twist_frame": "world"})
    np.testing.assert_allclose([c.ego.velocity for c in captures], [(10, 0)] * 10, atol=1e-9)


@pytest.mark.parametrize(("linear", "angular"), [(0, 1), (3.6, 1), (1, 57.3), (1, -1)])
def test_an_empty_twist_or_one_in_other_units_gives_no_plan(linear, angular):
    events = drive(Motion(15, 0.3), odometry_rate=10)
    for message in odometry(events):
        message.twist.twist.linear.x *= linear
        message.twist.twist.angular.z *= angular
    captures, problems = collect(events)
    assert not captures
    assert "twist" in str(problems[-1]).lower()


@pytest.mark.parametrize("fault", ["twist", "position", "quaternion"])
def test_unusable_odometry_is_skipped_and_named_if_it_lasts(fault):
    def spoil(message):
        if fault == "quaternion":
            message.pose.pose.orientation.w = 0.0
        else:
            (
                message.twist.twist.linear if fault == "twist" else message.pose.pose.position
            ).x = math.nan

    events = drive()
    spoil(odometry(events)[20])
    captures, _ = collect(events)
    assert len(captures) == 10
    assert all(np.isfinite(c.ego.pose).all() and c.ego.velocity == (5, 0) for c in captures)
    for message in odometry(events):
        spoil(message)
    collector = Collector(Settings(), CAMERAS)
    assert not collect(events, collector=collector)[0]
    assert fault in str(collector.problem(events[-1][2]))


def test_a_gap_in_odometry_is_not_bridged():
    gap = range(nanoseconds(100.21), nanoseconds(100.59))
    captures, problems = collect([e for e in drive() if e[0] != "odometry" or e[2] not in gap])
    assert [problem.cause for problem in problems] == [Cause.ODOMETRY_GAP] * 3
    assert [capture.epoch for capture in captures] == [0] * 7


@pytest.mark.parametrize("jumped", [(0, 3, 0), (0, 0, 0.3)])
def test_a_localisation_jump_costs_a_frame_and_no_false_motion(jumped):
    moment, collector = nanoseconds(100.45), Collector(Settings(), CAMERAS)
    events = [e for e in drive() if e[2] < moment]
    events += [e for e in drive(Motion(start=jumped)) if e[2] >= moment]
    captures, problems = collect(events, collector=collector)
    assert [problem.cause for problem in problems] == [Cause.LOCALISATION_JUMP]
    assert [capture.epoch for capture in captures] == [0] * 5 + [1] * 4
    np.testing.assert_allclose([c.ego.acceleration for c in captures], 0, atol=1e-9)
    moved = collector.odometry.correction @ captures[0].ego.pose
    np.testing.assert_allclose(moved, Motion(start=jumped).pose(100), atol=1e-9)

"""Odometry that is wrong, and odometry that only looks so."""

import copy

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import planar, rigid, xyz, xyzw
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.ros.messages.basic import header, pose, vector
from drivor_ros.sim.record import record_drive
from drivor_ros.sim.trial import Trial
from support.drives import Motion, collect, drive
from support.faults import events_of, messages
from support.slow import some_quick

NED = np.array([[0.0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]])
FRD = np.diag([1.0, -1, -1, 1])


@pytest.fixture(scope="session")
def bend_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bend")
    record_drive(200_020, Trial(seconds=9), folder, rate=5)
    return next(folder.iterdir())


@pytest.fixture
def bend(bend_bag):
    events = [event for event in events_of(bend_bag) if event[0] not in ("objects", "map")]
    assert max(abs(m.twist.twist.angular.z) for m in messages(events, "odometry")[:90]) > 0.25
    return events


def matrix_of(message):
    where = message.pose.pose
    return rigid(Rotation.from_quat(xyzw(where.orientation)).as_matrix(), xyz(where.position))


def to_ned(events, frame, child_frame):
    for message in messages(events, "odometry"):
        message.header.frame_id, message.child_frame_id = frame, child_frame
        message.pose.pose = pose(bag_type, NED @ matrix_of(message) @ FRD)
        message.twist.twist.angular.z *= -1
    return events


def test_ned_is_converted_where_the_frames_say_so(judge, bend):
    clean, converted = judge(bend), judge(to_ned(bend, "map_ned", "base_link_frd"))
    commands = [row["command"] for row in converted.rows]
    assert commands == [row["command"] for row in clean.rows] != ["straight"] * len(commands)
    np.testing.assert_allclose(converted.errors(), clean.errors(), atol=1e-4)


@pytest.mark.parametrize("frames", [("NED", "FRD"), ("odom_ned", "base_link"), ("ned_map", "body")])
def test_ned_that_cannot_be_converted_is_refused(judge, events, frames):
    verdict = judge(to_ned(events, *frames))
    assert verdict.outcomes() == {"Odometry in NED"}
    assert "`checks.ned`" in verdict.notes


def test_odometry_frozen_at_rest(judge, events):
    first = messages(events, "odometry")[0]
    for message in messages(events, "odometry"):
        message.pose, message.twist = first.pose, bag_type(message.twist.__msgtype__)()
    verdict = judge(events)
    assert "the pictures of all cameras move" in verdict.notes
    assert "`checks.stuck_odometry`" in verdict.notes
    assert "cameras move" not in judge(events, {"checks.stuck_odometry": False}).notes


@pytest.mark.parametrize(
    "value", some_quick([(4, 0, 0), (0, 0, 9.81), (-9.81, 0, 0), (0, 9.81, 0)], 2)
)
def test_an_acceleration_that_the_odometry_contradicts(judge, events, value):
    clean, kind = judge(events), bag_type("geometry_msgs/msg/AccelWithCovarianceStamped")
    for odometry in messages(events, "odometry"):
        message = copy.deepcopy(kind(header=header(bag_type, stamp_of(odometry), "base_link")))
        message.accel.accel.linear = vector(bag_type, *value)
        events.append(("acceleration", message, stamp_of(odometry) - 1))
    verdict = judge(events)
    np.testing.assert_array_equal(verdict.errors(), clean.errors())
    assert verdict.summary["warnings"] == {"Acceleration topic not used": 40}
    assert "`checks.acceleration`" in verdict.notes
    assert judge(events, {"checks.acceleration": False}).summary["warnings"] == {}


def with_covariance(events, part, diagonal):
    for message in messages(events, "odometry"):
        getattr(message, part).covariance = np.diag(np.broadcast_to(diagonal, 6) * 1.0).ravel()
    return events


@pytest.mark.parametrize(
    ("part", "variance"), [("pose", 1e6), ("twist", 1e6), ("pose", 400), ("pose", np.nan)]
)
def test_a_lost_localisation(refused, events, part, variance):
    refused(with_covariance(events, part, variance), "Localisation lost", "covariance")


@pytest.mark.parametrize("diagonal", [-1, 4, (1e-3, 1e-3, 1e6, 1e6, 1e6, 1e3)])
def test_an_unknown_or_planar_covariance_is_no_fault(judge, events, diagonal):
    events = with_covariance(with_covariance(events, "pose", diagonal), "twist", diagonal)
    assert judge(events).outcomes() == {"planned"}


def test_reversing(refused):
    refused(drive(Motion(-3)), "The car is reversing", "reversing", "3.0 m/s")


def test_the_yaw_rate_comes_from_the_poses_if_the_twist_has_none(judge, bend):
    expected = [capture.ego.yaw_rate for capture in collect(bend)[0]]
    for message in messages(bend, "odometry"):
        message.twist.twist.angular.z = 0.0
    assert judge(bend).outcomes() == {"planned"}
    np.testing.assert_allclose([c.ego.yaw_rate for c in collect(bend)[0]], expected, atol=0.06)


def test_lidar_odometry_without_a_twist(judge, bend):
    expected = [capture.ego.velocity for capture in collect(bend)[0]]
    for message in messages(bend, "odometry"):
        message.twist = bag_type(message.twist.__msgtype__)()
    verdict, setting = judge(bend), {"odometry.twist_from_poses": True}
    assert verdict.outcomes() == {"Odometry without a twist"}
    assert "`odometry.twist_from_poses`" in verdict.notes
    assert judge(bend, setting).outcomes() == {"planned"}
    found = [capture.ego.velocity for capture in collect(bend, setting)[0]]
    np.testing.assert_allclose(found, expected, atol=0.2)


@pytest.mark.parametrize(("delay", "apart"), [(0, 1.4), (0.05, 1.4), (0.03, 0.5), (0.05, 30)])
def test_two_publishers_of_odometry(judge, events, delay, apart):
    for first in messages(events, "odometry"):
        second, stamp = copy.deepcopy(first), stamp_of(first) + nanoseconds(delay)
        second.header = header(bag_type, stamp, "map")
        moved = planar(first.twist.twist.linear.x * delay, apart, 0)
        second.pose.pose = pose(bag_type, matrix_of(first) @ moved)
        events.append(("odometry", second, stamp + 1))
    verdict = judge(events)
    assert verdict.outcomes(0.6) == {"Two publishers of odometry"}
    assert f"{apart:.1f} m" in verdict.notes
    assert "`checks.two_sources`" in verdict.notes

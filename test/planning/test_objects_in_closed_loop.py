"""The time gap, collisions and the likely collision, with a candidate that is blind to them."""

import math

import numpy as np
import pytest

from drivor_ros.bags.types import bag_type
from drivor_ros.core.problems import Cause
from drivor_ros.pipeline.status import planning_status, rules_status
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.world.prediction import Kind
from support.town import VEHICLE, Drive, Other, objects_message


def on_open_ground(speed, *others, **changes):
    drive = Drive((0, 0, 0), speed, road_map=None, cruise=speed or 8.0, **changes)
    drive.others = list(others)
    return drive


def causes(drive):
    return {problem.cause for problem in drive.problems}


@pytest.mark.parametrize("speed", [3, 12, 25])
def test_it_rests_gently_about_two_metres_behind_a_stopped_car(speed):
    drive = on_open_ground(speed, Other(20 + 2 * speed + speed**2 / 4, 0)).run(13 + speed / 2)
    assert drive.speed < 0.05
    assert 1.5 < min(drive.gaps) <= drive.gaps[-1] < 3
    assert drive.hardest_braking < 2.2
    assert planning_status(drive.decision, []).message == "Planning, slowed by the time gap (other)"


def test_it_follows_at_the_time_gap_and_a_new_one_acts_at_once():
    drive = on_open_ground(14, Other(45, 0, speed=10)).run(20)
    assert drive.speed == pytest.approx(10, abs=0.2)
    assert 10 <= min(drive.gaps) < 14
    before = drive.decision.plan.trajectory.distances[-1]
    assert drive.set(time_gap=2.5).plan.trajectory.distances[-1] < before - 3
    assert 25 <= drive.run(20).gaps[-1] < 29
    assert drive.hardest_braking < 2.2


def test_it_stops_behind_a_car_that_brakes_hard_and_follows_when_that_leaves():
    drive = on_open_ground(14, Other(25, 0, speed=14)).run(3)
    for speed in np.arange(14, -0.1, -0.5):
        drive.others[0].speed = speed
        drive.run(0.1)
    assert drive.run(6).speed < 0.05
    assert min(drive.gaps) > 0.3
    drive.others[0].speed = 5
    assert drive.run(4).speed > 3


@pytest.mark.parametrize(("distance", "hardest"), [(45, 3), (22, 6)])
def test_only_an_imminent_contact_asks_for_more_than_firm_braking(distance, hardest):
    drive = on_open_ground(12, Other(VEHICLE.front + 2.25 + distance, 0)).run(8)
    assert min(drive.gaps) > 0
    planned = max(-np.diff(plan.trajectory.speeds).min() / 0.1 for plan in drive.plans)
    assert hardest / 2 < planned <= hardest + 1e-6


@pytest.mark.parametrize(
    "other",
    [
        Other(32, -27, math.pi / 2, 8),
        Other(30, -5.5, math.pi / 2, 1.4, Kind.PERSON),
        Other(14, 3.5, -0.2, 5),
    ],
    ids=["crossing car", "crossing person", "cutting in"],
)
def test_it_avoids_one_that_comes_into_its_way_and_then_goes_on(other):
    assert min(on_open_ground(8, other, **{"rules.enforce": False}).run(6).gaps) < 0
    drive = on_open_ground(8, other).run(12)
    assert min(drive.gaps) > 0.2
    assert drive.speed > 6


@pytest.mark.parametrize(
    "other",
    [
        Other(-12, 0, speed=12),
        Other(1.4, 0, speed=8),
        Other(60, 3.2, math.pi, 10),
        Other(30, -2.6),
        Other(0, -2.0),
    ],
    ids=["following", "its own box", "oncoming", "parked", "overlapping its side"],
)
def test_it_does_not_brake_for_no_reason(other):
    assert not on_open_ground(8, other).run(1.5 if other.x < 0 else 5).reasons


def test_a_person_gets_more_room_than_a_cone():
    for kind, slows in (Kind.PERSON, True), (Kind.STATIC, False):
        assert bool(on_open_ground(8, Other(25, -1.85, kind=kind)).run(3).reasons) == slows


def test_when_a_contact_cannot_be_avoided_it_brakes_hardest_with_an_error_and_still_steers():
    drive = on_open_ground(15, Other(16, 0)).run(0.1)
    plan = drive.decision.plan
    assert (plan.faults, plan.selected_by, plan.remarks[0].object) == (
        ["collision"],
        "least harm",
        "other",
    )
    assert -np.diff(plan.trajectory.speeds)[4:20] / 0.1 == pytest.approx(6)
    assert "collision with other" in str(drive.problems[-1])
    assert Cause.ALL_VETOED in causes(drive)


def test_named_objects_are_required_from_the_start_and_extrapolated_until_they_time_out():
    drive = on_open_ground(8)
    drive.others = None
    assert drive.run(0.3).decision is None
    assert "No input yet: objects" in str(drive.problems[0])
    drive.others = [Other(25, 0, speed=6)]
    stop = drive.run(0.1).decision.plan.slowing.stop + drive.state[0]
    drive.others = None
    later = drive.run(0.9).decision.plan.slowing.stop + drive.state[0]
    assert later - stop == pytest.approx(0.9 * 6, abs=0.3)
    assert drive.run(0.2).decision is None
    assert "Input stopped: objects" in str(drive.problems[0])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"frame": "lidar"}, "no transform links the objects' frame lidar"),
        ({"stamp": 0}, "old on arrival"),
        ({"stamp": 200 * 10**9}, "ahead of ROS time"),
        ({"others": [Other(math.nan, 0)]}, "'other' is not finite"),
    ],
)
def test_objects_that_cannot_be_used_are_refused_by_name(change, words):
    drive = on_open_ground(8)
    drive.others = None
    drive.send(
        "objects", objects_message(**{"others": [Other(9, 0)], "stamp": drive.stamp} | change)
    )
    assert drive.run(0.1).decision is None
    assert words in str(drive.problems[0])


def test_objects_in_the_cars_own_frame_are_placed_where_it_was_then():
    drive = on_open_ground(10).run(1)
    drive.others = None
    drive.run(0.4)
    drive.send("objects", objects_message([Other(40, 0)], drive.stamp - 3 * 10**8, "base_link"))
    assert drive.run(0.1).decision.context.objects.at(0)[0, 0] == pytest.approx(37, abs=0.05)


def test_unenforced_rules_only_report_but_the_limit_still_acts():
    drive = on_open_ground(8, Other(30, 0), **{"rules.enforce": False}).run(0.5)
    plan = drive.decision.plan
    assert (plan.slowing, plan.remarks[0]) == (None, ("", "other", "slowed: time gap"))
    assert drive.run(2.2).decision.plan.remarks[0].unheeded == "vetoed: collision"
    assert drive.set(speed_limit=2.0).plan.slowing.reason == "speed limit"
    values = rules_status(drive.decision, drive.pipeline.settings).values
    assert (values["guard"], values["collision"]) == ("active", "only reports")
    assert values["signal"] == "lacks a map and a signals topic"


@pytest.mark.parametrize("switch", [True, False])
def test_it_brakes_once_the_network_has_expected_a_collision_for_a_while(switch):
    drive = on_open_ground(8, **{"rules.likely_collision": switch}).run(0.2)
    drive.collision_logit = -2.0
    drive.run(0.2)
    for _ in range(5):  # a re-rank is no frame
        assert drive.set(style="cautious").plan.slowing is None
    drive.run(0.5)
    drive.collision_logit = 3.0
    slowed = [bool(plan.slowing) for plan in drive.run(0.8).plans]
    assert slowed == [False] * 5 + [switch] * 9 + [False] * 3


def test_the_markers_show_the_wall_its_reason_and_the_object_at_fault():
    drive = on_open_ground(8, Other(30, 0), Other(20, 6, name="aside")).run(0.1)
    markers = markers_message(bag_type, drive.decision, drive.pipeline.settings).markers
    shown = {marker.ns: marker for marker in markers if marker.action == 0}
    assert shown["reason"].text == "time_gap_(other)"
    assert shown["wall"].points[0].x == pytest.approx(30 - 2.25 - 2.25, abs=0.3)
    objects = zip(shown["objects"].points, shown["objects"].colors, strict=True)
    assert {point.y < 3 for point, colour in objects if colour.r == 1} == {True}

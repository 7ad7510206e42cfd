"""Goals, limits, signals, giving way and the road's edge, with a blind candidate."""

import math
from dataclasses import replace

import numpy as np
import pytest

from drivor_ros.bags.types import bag_type
from drivor_ros.core.problems import Cause
from drivor_ros.pipeline.status import planning_status
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.world.prediction import Kind
from drivor_ros.world.road_map import ControlKind, RoadMap
from support.town import (
    AMBER,
    EASTBOUND,
    GREEN,
    LEFT,
    RED,
    ROUND,
    STRAIGHT,
    TOWN,
    UNKNOWN,
    VEHICLE,
    Drive,
    Other,
    goal_message,
)

SIGNAL, SIGN = 83, 183  # the x of two lines
NORTH, WEST = math.pi / 2, math.pi
STRAIGHT_ON, TURNING_LEFT = (170, EASTBOUND, 0), (101.75, 160, NORTH)


def towards_the_signal(room, lamps, goal=STRAIGHT_ON, speed=8.0, **options):
    drive = Drive((SIGNAL - VEHICLE.front - room, EASTBOUND, 0), speed, cruise=speed, **options)
    drive.lamps = lamps
    return drive.go_to(*goal)


def towards_the_sign(room=40, **options):
    return Drive((SIGN - VEHICLE.front - room, EASTBOUND, 0), 8.0, **options)


def waits_at(drive, x):
    return drive.speed < 0.1 and 0 < x - drive.bumper[0] < 1.5


def with_lanes(change):
    return replace(TOWN, lanes=[change(lane) for lane in TOWN.lanes])


def test_a_goal_becomes_a_route_and_the_car_rests_there():
    drive = Drive((20, EASTBOUND, 0), cruise=6.0).go_to(101.75, 140, NORTH).run(32)
    assert drive.state[:2] == pytest.approx((101.75, 140), abs=0.5)
    assert planning_status(drive.decision, []).message == "At the goal"
    markers = markers_message(bag_type, drive.decision, drive.pipeline.settings).markers
    assert {"map", "route", "wall"} <= {marker.ns for marker in markers if marker.points}


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        (goal_message(50, 50, 0), "the goal is not on a lane"),
        (goal_message(60, 96.5, WEST), "the goal does not point along its lane"),
        (goal_message(-50, -1.75, 0), "no lanes lead from the car's"),
        (goal_message(60, EASTBOUND, 0, frame="site"), "no transform links"),
        (goal_message(math.inf, EASTBOUND, 0), "not finite"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_refused_by_name(goal, words):
    drive = Drive((20, EASTBOUND, 0)).go_to(*STRAIGHT_ON).run(0.2)
    drive.send("goal", goal)
    assert drive.run(0.1).decision is None
    assert drive.problems[0].cause == Cause.BAD_GOAL
    assert words in drive.problems[0].detail
    assert drive.go_to(*STRAIGHT_ON).run(0.1).decision


def test_a_goal_in_the_cars_own_frame_needs_no_tf():
    drive = Drive((20, EASTBOUND, 0))
    drive.send("goal", goal_message(30, 0.5, 0, frame="base_link"))
    assert drive.run(3).decision.capture.route.route.points[-1] == pytest.approx((50, EASTBOUND))


def test_without_a_map_a_goal_only_warns():
    drive = Drive((20, EASTBOUND, 0), road_map=None).go_to(*STRAIGHT_ON).run(0.2)
    assert drive.decision
    assert Cause.GOAL_IGNORED in {problem.cause for problem in drive.problems}


def test_it_slows_in_time_for_a_lower_limit_and_speeds_up_only_after_it():
    slow = with_lanes(lambda lane: replace(lane, speed_limit=4.0 if lane.intersection else 12.0))
    drive = Drive((15, EASTBOUND, 0), 12.0, slow, cruise=15.0).run(17)
    x, speed = np.array(drive.states)[:, [0, 3]].T
    assert speed.max() < 12.1
    assert speed[(x > 88 - VEHICLE.front) & (x < 111)].max() < 4.3
    assert speed[-1] > 6
    assert drive.hardest_braking < 2.2


def test_it_stops_for_red_and_goes_on_green():
    drive = towards_the_signal(50, [("east", RED), ("north", GREEN)]).run(14)
    assert waits_at(drive, SIGNAL)
    assert drive.hardest_braking < 2.2
    drive.lamps = [("east", GREEN), ("north", RED)]
    assert drive.run(4).speed > 3


@pytest.mark.parametrize("lamps", [[("east", AMBER)], [("east", UNKNOWN)], []])
def test_at_amber_or_an_unknown_state_it_stops_if_it_comfortably_can(lamps):
    drive = towards_the_signal(16, lamps).run(8)
    assert waits_at(drive, SIGNAL)
    assert drive.hardest_braking < 3.1
    assert not towards_the_signal(11, lamps).run(3).reasons


def test_a_decision_to_go_survives_the_change_to_red_but_a_sudden_red_is_braked_for():
    drive = towards_the_signal(13, [("east", AMBER)]).run(0.2)
    drive.lamps = [("east", RED)]
    assert not drive.run(3).reasons
    drive = towards_the_signal(13, [("east", GREEN)]).run(0.2)
    drive.lamps = [("east", RED)]
    assert drive.run(6).speed < 0.1
    assert drive.hardest_braking > 3.1


@pytest.mark.parametrize("speed", [5, 8, 11])
def test_a_lagging_car_that_can_only_just_stop_at_amber_rests_before_the_line(speed):
    room = 0.4 * speed + speed**2 / 6 + 0.3
    assert waits_at(towards_the_signal(room, [("east", AMBER)], speed=speed).run(8), SIGNAL)


def test_a_car_that_brakes_anyway_does_not_creep_through_at_amber():
    drive = towards_the_signal(17, [("east", GREEN)])
    drive.collision_logit = -3.0  # for a likely collision
    drive.run(3, until=lambda: drive.speed < 7)
    room = SIGNAL - drive.bumper[0]
    assert room < 0.4 * drive.speed + drive.speed**2 / 6  # too little, were it not braking
    drive.lamps, drive.collision_logit = [("east", AMBER)], 3.0
    assert waits_at(drive.run(6), SIGNAL)


def test_a_state_is_kept_for_a_second():
    drive = towards_the_signal(28, [("east", GREEN)]).run(0.1)
    drive.lamps = None
    assert not drive.run(1).reasons
    assert drive.run(0.1).reasons == {"signal"}


def test_it_never_stops_for_a_line_that_it_has_passed():
    assert not towards_the_signal(-0.3, [("east", RED)], speed=2.0).run(3).reasons


@pytest.mark.parametrize(
    ("lamps", "goal", "stops"),
    [
        ([(RED, ROUND), (GREEN, LEFT)], TURNING_LEFT, False),
        ([(RED, ROUND), (GREEN, LEFT)], STRAIGHT_ON, True),
        ([(GREEN, ROUND), (RED, LEFT)], TURNING_LEFT, True),
        ([(GREEN, ROUND), (RED, LEFT)], STRAIGHT_ON, False),
        ([(GREEN, STRAIGHT)], TURNING_LEFT, True),
    ],
)
def test_it_obeys_arrows(lamps, goal, stops):
    drive = towards_the_signal(20, [("east", *lamp) for lamp in lamps], goal, speed=5.0).run(3)
    assert ("signal" in drive.reasons) == stops


def test_signals_on_the_way_without_a_topic_raise_a_warning():
    drive = towards_the_signal(20, None).run(1)
    assert not drive.reasons
    assert "Signals are not obeyed: signal east lies ahead" in " ".join(map(str, drive.problems))


def test_it_gives_way_to_crossing_traffic_and_does_not_stop_without_any():
    assert towards_the_sign().run(8).slowest > 7.5
    drive = towards_the_sign()
    drive.others = [Other(201.75, 20, NORTH, 10)]
    drive.run(14, until=lambda: drive.bumper[0] > SIGN)
    assert drive.reasons == {"give-way line"}
    assert drive.others[0].y > 85
    assert min(drive.run(3).gaps) > 3


def test_traffic_that_leaves_the_junction_or_waits_itself_is_not_waited_for():
    drive = towards_the_sign()
    drive.others = [Other(201.75, 110, NORTH, 10), Other(201.75, 80, NORTH, name="waiting")]
    assert not drive.run(7).reasons


def test_at_a_stop_sign_it_makes_a_full_stop_and_then_goes_on():
    def with_stop_signs(lane):
        return replace(
            lane, controls=[replace(c, kind=ControlKind.STOP_SIGN) for c in lane.controls]
        )

    drive = towards_the_sign(road_map=with_lanes(with_stop_signs))
    drive.run(14, until=lambda: drive.speed < 0.1)
    assert waits_at(drive, SIGN)
    assert drive.run(4).bumper[0] > SIGN + 3


@pytest.mark.parametrize(("arrow", "waits"), [(ROUND, True), (LEFT, False)])
def test_a_turn_waits_for_oncoming_traffic_unless_an_arrow_protects_it(arrow, waits):
    drive = towards_the_signal(10, [("east", GREEN, arrow)], TURNING_LEFT, speed=5.0)
    drive.others = [Other(185, 101.75, WEST, 10)]
    drive.run(4)
    assert ("turn across traffic" in drive.reasons) == waits
    if waits:
        assert min(drive.run(12).gaps) > 0.5
        assert drive.state[1] > 110


def test_it_waits_at_a_crossing_for_one_who_is_about_to_cross_but_not_for_a_passer_by():
    drive = towards_the_sign(30)
    drive.others = [Other(186.5, 105.5, -NORTH, 1.2, Kind.PERSON)]
    drive.run(16, until=lambda: drive.bumper[0] > 185)
    assert "crossing" in drive.reasons
    assert drive.others[0].y < 96
    drive = towards_the_sign(30)
    drive.others = [Other(180, 94, 0, 1.2, Kind.PERSON)]
    assert not drive.run(6).reasons


def test_it_stops_before_the_road_ends_but_is_not_trapped_off_the_map():
    ground = RoadMap([[np.array([(-10.0, -4), (60, -4), (60, 4), (-10, 4)])]], [])
    drive = Drive((0, 0, 0), 8.0, ground).run(16)
    assert drive.reasons == {"road's edge"}
    assert drive.speed < 0.1
    assert 57 < drive.bumper[0] < 60.35
    drive = Drive((-30, 0, 0), 0.0, ground).run(2)
    assert Cause.OFF_THE_MAP in {problem.cause for problem in drive.problems}
    assert not drive.run(3).reasons


def test_a_map_that_cannot_be_placed_or_read_gives_no_path():
    drive = Drive((20, EASTBOUND, 0), **{"map.frame": "site"}).run(0.2)
    assert drive.decision is None
    assert drive.pipeline.supervisor.standing.withheld.cause == Cause.MAP_UNPLACED
    drive = Drive((20, EASTBOUND, 0)).run(0.2)
    drive.send("map", bag_type("std_msgs/msg/String")(data="{"))
    assert drive.decision is None
    assert drive.run(0.1).problems[0].cause == Cause.BAD_MAP

"""Oncoming vehicles are also predicted along their lanes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import Command
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.oncoming import with_oncoming_in_lane
from drivor_ros.world.prediction import Kind, predict
from drivor_ros.world.road_map import RoadMap, lane_between
from support.town import Drive, Other

# The road bends to the right, round (0, -RADIUS). The car's lane begins at the origin.
RADIUS, WIDTH = 60.0, 3.5
ONCOMING = RADIUS + WIDTH


def on_the_bend(radius, angles):
    """Poses in the direction of the oncoming traffic."""
    angles = np.asarray(angles, float)
    x, y = radius * np.sin(angles), radius * np.cos(angles) - RADIUS
    return np.stack([x, y, math.pi - angles], axis=-1)


def lane(radius, first, last, **facts):
    angles, left = np.linspace(first, last, 40), math.copysign(WIDTH / 2, last - first)
    sides = (on_the_bend(radius + side, angles)[:, :2] for side in (left, -left))
    return replace(lane_between(*sides), **facts)


def bend(**nearer_half):
    halves = lane(ONCOMING, 1.5, 0.5), lane(ONCOMING, 0.5, -0.5, **nearer_half)
    return RoadMap([], [lane(RADIUS, -0.5, 1.5), *halves])


def predicted(pose, road_map, speed=10.0, kind=Kind.VEHICLE, flipped=False, paths=None):
    """Each row's poses on the map."""
    car = np.array([-2.0, 0.0, 0.1])
    motion = np.array([[speed * math.cos(pose[2]), speed * math.sin(pose[2]), 0, 0]])
    box = np.array([pose + (0, 0, math.pi * flipped)])
    objects = predict(["a"], box, np.array([(4.5, 1.9)]), np.array([kind]), motion, paths or {})
    view = MapViewer(road_map).view(car, Command.STRAIGHT, None)
    return to_parent(car, with_oncoming_in_lane(objects.seen_from(car, 0.0), view).poses)


@pytest.mark.parametrize("flipped", [False, True])
def test_it_keeps_its_pace_and_its_place_in_the_lane_from_one_lane_into_the_next(flipped):
    guess, in_lane = predicted(on_the_bend(ONCOMING + 0.5, 0.8), bend(), flipped=flipped)
    expected = on_the_bend(ONCOMING + 0.5, 0.8 - 5 * np.arange(12) / ONCOMING)
    assert in_lane == pytest.approx(expected, abs=0.05)
    assert np.ptp(guess[:, 2]) == 0


@pytest.mark.parametrize("facts", [{"intersection": True}, {"two_way": True}])
def test_it_is_followed_only_as_far_as_its_way_is_known(facts):
    _, in_lane = predicted(on_the_bend(ONCOMING, 0.8), bend(**facts))
    assert in_lane[-1] == pytest.approx(on_the_bend(ONCOMING, 0.5), abs=0.05)
    for angle in 0.3, 0.55:
        assert len(predicted(on_the_bend(ONCOMING, angle), bend(**facts))) == 1


def test_others_keep_their_one_prediction():
    pose = on_the_bend(ONCOMING, 0.4)
    assert len(predicted(pose, bend())) == 2
    assert len(predicted(pose, bend(), speed=0.0)) == 1
    assert len(predicted(pose, bend(), kind=Kind.PERSON)) == 1
    assert len(predicted(pose + (0, 0, 0.8), bend())) == 1  # it turns into a drive
    assert len(predicted(on_the_bend(RADIUS, 0.4), bend())) == 1  # it is on the wrong side
    path = np.array([(0, *pose), (1, *to_parent(pose, np.array([9.0, 0, 0])))])
    assert len(predicted(pose, bend(), paths={0: [path]})) == 1


def meet_on_the_bend(drive):
    for angle in 0.9 - np.arange(55) * 1.1 / ONCOMING:
        drive.others = [Other(*on_the_bend(ONCOMING, angle), speed=11.0)]
        drive.run(0.1)
    return drive


def test_a_car_that_would_run_wide_waits_for_the_oncoming_one():
    drive = meet_on_the_bend(Drive((0, 0, 0), 4.0, bend(), cruise=4.0))
    assert min(drive.gaps) > 0.1
    assert drive.hardest_braking < 3.3


def test_a_car_that_keeps_its_lane_passes_it():
    goal = on_the_bend(RADIUS, 1.4) - (0, 0, math.pi)
    drive = meet_on_the_bend(Drive((0, 0, 0), 4.0, bend(), cruise=4.0).go_to(*goal))
    assert drive.slowest > 3.5

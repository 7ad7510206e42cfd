import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from drivor_ros.bags.types import bag_type, standard_types
from drivor_ros.core.geometry import planar
from drivor_ros.inputs.objects import read_objects
from drivor_ros.ros.messages.objects import detections
from drivor_ros.world.prediction import Kind
from drivor_ros.world.tracks import Tracks
from support import ROOT

STATIC = ["SIGN", "STOP_SIGN", "czone_sign", "MESSAGE_BOARD_TRAILER", "CONSTRUCTION_CONE"]
STATIC += ["movable_object.trafficcone", "TrafficCone", "generic_object", "barriers", "BOLLARD"]
ROAD_USERS = ["OFFICIAL_SIGNALER", "skateboarder", "hoverboard", "PEDESTRIAN", "car", "7", ""]


@pytest.mark.parametrize("name", STATIC + ROAD_USERS)
def test_a_class_is_static_by_its_whole_words(name):
    [sighting] = read_objects(detections(bag_type, 0, "map", ["a"], [name], np.ones((1, 6))))
    assert (sighting.kind == Kind.STATIC) == (name in STATIC)
    assert (sighting.kind == Kind.PERSON) == (
        name in ("OFFICIAL_SIGNALER", "skateboarder", "PEDESTRIAN")
    )


def tracked(*rows_by_time, names=("a",)):
    tracks = Tracks()
    for step, rows in enumerate(rows_by_time, 1):
        boxes = np.reshape([(*row, 4, 2, 1) for row in rows], (-1, 6))
        message = detections(bag_type, 0, "map", names[: len(rows)], ["car"] * len(rows), boxes)
        tracks.add(step * 10**8, read_objects(message), planar(0, 0, np.pi / 2))
    return tracks.prediction()


@pytest.mark.parametrize("names", [("a",), ("",)])
def test_a_velocity_comes_from_earlier_messages_even_if_the_box_flips(names):
    assert tracked([(0, 0, 0)], names=names).are_new.all()
    prediction = tracked([(0, 0, 0)], [(0.5, 0, np.pi)], [(1, 0, 0)], names=names)
    np.testing.assert_allclose(prediction.at(2.0), [(0, 11, np.pi / 2)], atol=1e-6)


def test_an_object_outlasts_a_short_dropout():
    seen = [[(0, 0, 0)], [(0.5, 0, 0)]]
    np.testing.assert_allclose(tracked(*seen, [], []).at(0.0)[:, :2], [(0, 1.5)], atol=1e-6)
    assert not tracked(*seen, [], [], []).names


@pytest.mark.parametrize("name", [file.stem for file in (ROOT / "msg").glob("*.msg")])
def test_our_messages_are_read_from_bags_as_their_files_define_them(name):
    kind = f"drivor_ros/msg/{name}"
    defined = get_types_from_msg((ROOT / f"msg/{name}.msg").read_text(), kind)
    assert defined[kind][1] == standard_types().fielddefs[kind][1]

import numpy as np
import pytest

from drivor_ros.bags.types import bag_type
from drivor_ros.inputs.objects import read_objects
from drivor_ros.ros.messages.objects import detections

STATIC = ["SIGN", "STOP_SIGN", "czone_sign", "MESSAGE_BOARD_TRAILER", "CONSTRUCTION_CONE"]
STATIC += ["movable_object.trafficcone", "TrafficCone", "generic_object", "barriers", "BOLLARD"]
ROAD_USERS = ["OFFICIAL_SIGNALER", "skateboarder", "hoverboard", "PEDESTRIAN", "car", "7", ""]


@pytest.mark.parametrize("name", STATIC + ROAD_USERS)
def test_a_class_is_static_by_its_whole_words(name):
    [sighting] = read_objects(detections(bag_type, 0, "map", ["a"], [name], np.ones((1, 6))))
    assert sighting.row[5] == (name in STATIC)

"""What only the live node shows of the sensors' checks."""

import numpy as np
import pytest

from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.inputs.channels import COMPRESSED_TYPE, INFO_TYPE
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.types import ros_type
from drivor_ros.sim.sensors import mounting_settings
from support.drives import IMAGES, picture
from support.video import carry, encode


def test_uncalibrated_cameras_show_a_plan_but_drive_only_once_calibrated(car, start, plan_messages):
    car.power_on()
    start({"rig.as_trained": False} | mounting_settings(NUPLAN_RIG))
    car.connect()
    for _ in range(3):
        assert car.frame().name != "planned"
    assert car.says("Camera not calibrated", "rig.as_trained").level == b"\x02"
    car.wait(lambda: car.heard["markers"] and car.heard["view/compressed"])
    assert not any(path.poses for path in car.paths)
    assert not any(trajectory.points for trajectory in car.heard["trajectory"])
    assert {plan.selected for plan in car.plans} == {-1}

    for role, message in sensors.camera_infos(ros_type, 0, NUPLAN_RIG):
        car.advertise(role, INFO_TYPE, latched=True).publish(message)
    car.wait(lambda: all(each.get_subscription_count() for each in car.publishers.values()))
    car.wait(lambda: car.frame().name == "planned")
    assert car.paths[-1].poses


@pytest.mark.parametrize(
    ("image", "title"),
    [(np.full_like(IMAGES["left"], 255), "Camera sees nothing"), (IMAGES["left"], "Camera frozen")],
)
def test_the_last_plan_stands_for_a_moment_and_is_then_withdrawn(driving, image, title):
    def frame():
        return driving.frame(
            left=sensors.raw_image(ros_type, nanoseconds(driving.t), "left", image)
        )

    assert title in frame().message
    assert driving.paths[-1].poses
    for _ in range(6):
        frame()
    driving.withdrawn()
    driving.says(title, "left")
    assert driving.frame().name == "planned"


def test_video_whose_frames_are_not_all_planned_on(car, start):
    packets = encode([picture("back", 100 + number / 30) for number in range(30)], "h264")
    car.power_on()
    car.node.destroy_publisher(car.publishers["back"])
    publisher = car.advertise("back", COMPRESSED_TYPE)
    start({"checks.frozen": False})
    car.connect()
    for number, data in enumerate(packets):
        stamp = nanoseconds(100 + number / 30)
        message = carry(COMPRESSED_TYPE, "h264", data, stamp, "back", ros_type)
        if number % 3:
            publisher.publish(message)
        else:
            assert car.frame(back=message).name == "planned"
    assert stamp_of(car.paths[-1]) == nanoseconds(100.9)

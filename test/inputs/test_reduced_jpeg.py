"""A JPEG is decoded no larger than the warp needs, and the checks still see what they must."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivor_ros.bags.types import bag_type
from drivor_ros.benchmark import vehicle
from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.jpeg import check_jpeg, decode_jpeg
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.problems import Refusal
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.core.view import develop
from drivor_ros.core.warp import Warp
from drivor_ros.errors import InputError
from drivor_ros.inputs.images import read_file
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.parity import probe
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.schema import Settings
from support.drives import calibration, collect, drive

SIZE = (1280, 720)
IMAGES = probe(CAMERAS, SIZE).images
SMALL = cv2.imencode(".jpg", probe(("front",), (160, 96)).images["front"])[1]


@pytest.mark.parametrize("size", [(1280, 720), (1283, 725)])
@pytest.mark.parametrize(("target", "halvings"), [((308, 168), 1), ((154, 84), 2), ((42, 28), 4)])
def test_the_view_is_that_of_the_whole_picture(size, target, halvings):
    picture = read_file(cv2.imencode(".jpg", probe(("front",), size).images["front"])[1])
    camera = vehicle.rig(size)["front"]
    warp = Warp(camera.lens, np.array(camera.rotation), NUPLAN_RIG["front"], target)
    view = develop(picture, warp)
    assert (warp.halvings, view.is_reduced) == (halvings, True)
    assert np.abs(view.image - warp(picture.to_rgb()).astype(int)).mean() < 1


@given(st.integers(700, len(SMALL) - 3), st.integers(1, 2000))
def test_damage_is_noticed_alike_at_every_scale(start, length):
    damaged, verdicts = np.delete(SMALL, slice(start, start + length)), set()
    for decode in decode_jpeg, lambda data: decode_jpeg(data, "RGB", 2), check_jpeg:
        try:
            decode(damaged)
            verdicts.add("whole")
        except InputError:
            verdicts.add("torn")
    assert len(verdicts) == 1


def observe_with_left(left):
    def image(name, t):
        jpeg = sensors.encode_jpeg(left if name == "left" else IMAGES[name], 95)
        return sensors.jpeg_image(bag_type, nanoseconds(t), name, jpeg)

    [capture], _ = collect(calibration(vehicle.rig(SIZE)) + drive(frames=1, image=image))
    return Observer(Settings(), NUPLAN_RIG, (56, 28)).observe(capture)


def test_noise_is_refused_although_reducing_smooths_it():
    with pytest.raises(Refusal, match="left is only noise"):
        observe_with_left(np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8))


def test_a_plain_wall_is_not_taken_for_one_colour():
    grain = np.random.default_rng(0).normal(120, 1.2, (720, 1280, 1)).repeat(3, axis=2)
    assert observe_with_left(grain.round().astype(np.uint8))[1] == []

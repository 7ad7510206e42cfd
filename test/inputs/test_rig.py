import numpy as np
import PIL.Image
import pytest

from drivor_ros.bags.playback import find_topics, play
from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.core.camera import NUPLAN_RIG, Lens, optical_rotation, read_rig
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.core.warp import FILL, Warp
from drivor_ros.inputs.channels import channels
from drivor_ros.inputs.collector import Collector
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.parity import probe
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.schema import Settings
from support.drives import IMAGES, calibration, collect, drive, save_bag
from support.parity import read_frame

SIZE = (574, 336)
FRONT = NUPLAN_RIG["front"]


def observe(events, changes=None):
    [capture], _ = collect(events, changes)
    observer = Observer(Settings().updated(changes or {}), NUPLAN_RIG, SIZE)
    return observer.observe(capture)[0], observer.fits


def photograph(lens, rotation):
    """Of a smooth pattern at infinity."""
    grid = np.stack(np.meshgrid(*map(np.arange, lens.size)), axis=-1).reshape(-1, 2)
    rays = lens.unproject(grid.astype(float)) @ np.transpose(rotation)
    return (128 + 100 * np.sin(20 * rays)).reshape(*lens.size[::-1], 3).astype(np.uint8)


@pytest.mark.parametrize(
    ("lens", "angles"),
    [
        (Lens(size=(640, 480), focal=(280, 280), centre=(330, 230)), (0, 4, 8)),
        (Lens(size=(640, 480), focal=(300, 300), centre=(320, 240)), (180, 0, 0)),
        (
            Lens(
                size=(640, 400),
                focal=(300, 300),
                centre=(320, 200),
                distortion=(0.05, 0, 0, 0),
                model="fisheye",
            ),
            (3, -5, -10),
        ),
    ],
)
def test_the_warp_shows_what_the_training_camera_would(lens, angles):
    rotation = optical_rotation(*angles)
    warp = Warp(lens, rotation, FRONT, SIZE)
    expected = photograph(FRONT.lens.resized(SIZE), FRONT.rotation)
    assert warp.coverage == 1
    assert np.abs(warp(photograph(lens, rotation)) - expected.astype(int)).max() <= 3


def test_the_warp_does_not_alias():
    lens = Lens(size=(3840, 2160), focal=(2000, 2000), centre=(1920, 1080))
    stripes = np.tile(np.array([0, 255], np.uint8).repeat(3), (2160, 1920)).reshape(2160, 3840, 3)
    assert Warp(lens, np.array(FRONT.rotation), FRONT, SIZE)(stripes).std() < 20  # of 128


@pytest.mark.parametrize("size", [(1920, 1080), (2561, 1441), (5000, 2812)])
def test_the_warp_to_the_same_view_is_near_the_resize_of_training(size):
    image = probe(("front",), size).images["front"]
    expected = np.asarray(PIL.Image.fromarray(image).resize((1148, 672)))
    warp = Warp(FRONT.lens.resized(size), np.array(FRONT.rotation), FRONT, (1148, 672))
    assert (warp(image) - expected.astype(int))[2:-2, 2:-2].std() < 1.5


def test_rays_from_beyond_a_lens_do_not_fold_back_into_it():
    assert np.isnan(FRONT.lens.project(np.array([[1.6, 0, 1], [0, 0, -1.0]]))).all()


def test_another_car_of_the_fleet_goes_through_untouched(shared, tmp_path):
    events = calibration(read_rig(shared / "data/nuplan_clips/rig.json")) + drive(frames=1)
    with Bag(save_bag(tmp_path / "bag", events)) as bag:
        observation, fits = observe(play(bag, find_topics(bag, channels(Settings(), CAMERAS))))
    for name in CAMERAS:
        assert (observation.images[name] == IMAGES[name]).all()
        assert (fits[name].problem, fits[name].coverage) == (None, 1)
        assert np.linalg.norm(fits[name].offset) < 0.1


def test_the_nuscenes_rig_is_warped_with_grey_borders(shared):
    frame = read_frame(shared / "data/nuscenes_frame")
    events = drive(
        frames=1, image=lambda n, t: sensors.raw_image(bag_type, nanoseconds(t), "", frame[n])
    )
    observation, fits = observe(
        calibration(read_rig(shared / "data/nuscenes_frame/rig.json")) + events
    )
    assert fits["back"].coverage == 1  # its lens is wider, and the others' narrower
    for name in ("front", "left", "right"):
        filled = (observation.images[name] == FILL).all(axis=-1).mean()
        assert 0.75 < fits[name].coverage < 0.95
        assert filled == pytest.approx(1 - fits[name].coverage, abs=0.03)


@pytest.mark.parametrize("known", ["all", "tf only", "config"])
def test_left_and_right_swapped_are_refused(known):
    swapped = NUPLAN_RIG | {"left": NUPLAN_RIG["right"], "right": NUPLAN_RIG["left"]}
    events = {"all": calibration(swapped), "tf only": calibration(swapped)[-1:], "config": []}[
        known
    ]
    changes = {"cameras.left.rpy_degrees": "0 0 -55"} if known == "config" else {}
    with pytest.raises(Refusal, match=r"left sees 0% .* -55 degrees left, not 55"):
        observe(events + drive(frames=1), changes)


def test_without_calibration_images_are_passed_on_with_a_warning():
    observation, fits = observe(drive(frames=1))
    assert (observation.images["back"] == IMAGES["back"]).all()
    assert {fit.problem.cause for fit in fits.values()} == {Cause.UNCALIBRATED}


def test_the_first_frames_wait_for_a_calibration_that_is_on_its_way():
    collector = Collector(Settings(), CAMERAS)
    collector.announce("tf_static")
    assert not collect(drive(frames=2), collector=collector)[0]
    captures, _ = collect(calibration(NUPLAN_RIG), collector=collector)
    assert [bool(capture.calibrations["left"].rotation) for capture in captures] == [True, True]


def test_a_rectified_topic_uses_the_projection_matrix():
    events = calibration(NUPLAN_RIG) + drive(frames=1)
    [capture], _ = collect(events, {"cameras.front.topic": "front/image_rect_color"})
    assert capture.calibrations["front"].lens.distortion == ()
    assert capture.calibrations["back"].lens == NUPLAN_RIG["back"].lens


def test_a_calibration_for_another_image_is_refused():
    events = calibration(NUPLAN_RIG) + drive(frames=1)
    events[0][1].height = 1440
    with pytest.raises(Refusal, match="1920x1440, but the image is 160x90"):
        observe(events)
    events[0][1].distortion_model = "omni"
    assert "front: its distortion model 'omni'" in str(collect(events)[1][0])


def test_a_camera_mounted_far_from_the_training_one_warns():
    high = NUPLAN_RIG | {"front": FRONT.model_copy(update={"position": (1.65, 0, 3.0)})}
    _, fits = observe(calibration(high) + drive(frames=1))
    assert (fits["front"].problem.cause, fits["front"].offset) == (
        Cause.MOUNTED_ELSEWHERE,
        (0, 0, 1.5),
    )

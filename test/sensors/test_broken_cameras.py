"""Cameras whose messages are well formed, and wrong."""

import cv2
import numpy as np
import pytest

from drivor_ros.core.observation import CAMERAS
from support.drives import save_bag
from support.faults import messages, repainted
from support.slow import some_quick

SHAPE = (90, 160, 3)


def noise(t, low, high):
    return np.random.default_rng(round(10 * t)).integers(low, high + 1, SHAPE)


def sized(pictures, image):
    height, width, _ = pictures["front"][0.0].shape
    return cv2.resize(image.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)


BLANKS = {
    "white": lambda t: np.full(SHAPE, 255),
    "black": lambda t: np.zeros(SHAPE),
    "green": lambda t: np.full(SHAPE, (0, 255, 0)),
    "a decoder's green": lambda t: np.full(SHAPE, (0, 135, 0)),
    "covered": lambda t: noise(t, 4, 11),
    "static": lambda t: noise(t, 0, 255),
}
ONLY_WRONG_IN_FRONT = {
    "taped over": lambda t: np.linspace(60, 140, 160)[:, None] + noise(t, 0, 3),
    "overexposed": lambda t: noise(t, 235, 255),
}


def test_the_clean_drive_is_planned_on_without_a_warning(judge, events):
    verdict = judge(events)
    assert (verdict.outcomes(), verdict.summary["warnings"]) == ({"planned"}, {})


@pytest.mark.parametrize(
    ("camera", "kind"),
    [*(("front", kind) for kind in BLANKS | ONLY_WRONG_IN_FRONT), *(("left", k) for k in BLANKS)],
)
def test_a_camera_that_sees_nothing(judge, events, camera, kind):
    def paint(pictures, t):
        return sized(pictures, (BLANKS | ONLY_WRONG_IN_FRONT)[kind](t))

    verdict = judge(repainted(events, camera, paint, start=0.5))
    assert (verdict.outcomes(0, 0.5), verdict.outcomes(0.5)) == (
        {"planned"},
        {"Camera sees nothing"},
    )
    assert f"sees nothing: {camera} is" in verdict.notes
    assert verdict.summary["withdrawals"] == {"Camera sees nothing": 1}


def test_a_moment_of_glare_does_not_stop_the_car(judge, refused, events):
    def glare(pictures, t):
        return pictures["front"][t] + (255.0 if t in (1.0, 1.1) else 0)

    verdict = judge(repainted(events, "front", glare))
    assert verdict.summary["not_planned"] == {"Camera sees nothing": 2}
    assert verdict.summary["withdrawals"] == {"Input stopped": 1}  # at the end of the bag
    white = repainted(events, "front", lambda pictures, t: pictures["front"][t] + 255.0)
    refused(white, "Camera sees nothing", "blank")


def with_a_clock(image, t):
    image = image.copy()
    cv2.putText(image, f"{t:.1f}", (2, 6), cv2.FONT_HERSHEY_PLAIN, 0.5, (255, 255, 255))
    return image


@pytest.mark.parametrize("camera", some_quick(CAMERAS, 2))
def test_a_frozen_camera(refused, events, camera):
    frozen = repainted(events, camera, lambda pictures, t: pictures[camera][1.0], start=1)
    verdict = refused(frozen, "Camera frozen", "frozen", f"frozen: {camera}", start=1.2)
    assert verdict.outcomes(0, 1) == {"planned"}


@pytest.mark.parametrize(
    ("paint", "found_by"),
    [
        (lambda front, t: front[1.0 if round(10 * t) % 2 else 0.9], 1.4),
        (lambda front, t: with_a_clock(front[1.0], t), 2.2),
        (lambda front, t: np.random.default_rng(round(10 * t)).normal(front[1.0], 1), 2.2),
    ],
    ids=["two buffers by turns", "a clock drawn in", "noise added"],
)
def test_a_frozen_picture_that_still_changes_a_little(judge, events, paint, found_by):
    frozen = repainted(events, "front", lambda pictures, t: paint(pictures["front"], t), start=1)
    assert judge(frozen).outcomes(found_by) == {"Camera frozen"}


def test_one_camera_on_all_topics(refused, events):
    for camera in "back", "left", "right":
        events = repainted(events, camera, lambda pictures, t: pictures["front"][t])
    refused(events, "Same camera twice", "duplicate", "front and back and left and right")


def test_a_copy_that_is_late_darker_and_encoded_anew(judge, events):
    def copy(pictures, t):
        return 0.8 * pictures["front"][round(t - 0.1, 1)]

    verdict = judge(repainted(events, "right", copy, start=0.1, jpeg=True))
    assert verdict.outcomes(0.1) == {"Same camera twice"}
    assert "front and right" in verdict.notes


@pytest.mark.parametrize("run", [1, 3])
def test_two_cameras_taking_turns_on_one_topic(judge, events, run):
    def by_turns(pictures, t):
        return pictures["front" if round(10 * t) // run % 2 else "left"][t]

    spoiled = repainted(events, "front", by_turns)
    verdict = judge(spoiled, {"checks.duplicate": False})  # as if it were a fifth camera
    assert verdict.outcomes(0.5 * run) == {"Two cameras on one topic"}
    assert "`checks.alternating`" in verdict.notes
    off = {"checks.duplicate": False, "checks.alternating": False}
    assert judge(spoiled, off).outcomes() == {"planned"}


def test_two_frames_taking_turns_on_one_topic(refused, events):
    for message in messages(events, "front")[1::2]:
        message.header.frame_id = "front_tele"
    refused(events, "Two cameras on one topic", "alternating", "front_tele", start=0.2)


@pytest.mark.parametrize("pair", [("left", "right"), ("front", "back"), ("front", "left")])
def test_swapped_image_topics(refused, events, pair):
    other = dict(zip(pair, pair[::-1], strict=True))
    swapped = [(other.get(role, role), message, now) for role, message, now in events]
    refused(swapped, "Cameras swapped", "swapped", *pair)


@pytest.mark.parametrize("missing", ["_info", "tf_static", ("_info", "tf_static")])
def test_uncalibrated_cameras_are_evaluated_with_the_way_forward(judge, events, missing):
    events = [event for event in events if not event[0].endswith(missing)]
    verdict = judge(events)
    assert verdict.outcomes() == {"planned"}
    assert verdict.summary["warnings"] == {"Camera not calibrated": 40}
    for words in "publishes no path", "info_file", "rpy_degrees", "rig.as_trained":
        assert words in verdict.notes
    assert judge(events, {"rig.as_trained": True}).summary["warnings"] == {}


@pytest.mark.parametrize("factor", some_quick([0.8, 1.25, 0.25, 2], 2))
def test_a_lens_for_another_size(refused, events, factor):
    [info] = messages(events, "front_info")
    info.k = info.k * np.repeat([factor, factor, 1], 3)
    refused(events, "Calibration implausible", "calibration", "centre of front")


def test_a_binned_camera_whose_lens_is_binned_too(judge, events):
    [info] = messages(events, "front_info")
    info.width, info.height = 4 * info.width, 4 * info.height
    info.binning_x = info.binning_y = 4
    assert judge(events).outcomes() == {"Calibration implausible"}
    info.k = info.k * np.repeat([4, 4, 1], 3)
    assert judge(events).outcomes() == {"planned"}


@pytest.mark.parametrize(
    "encoding", some_quick(["bayer_rggb8", "yuv422_yuy2", "bayer_gbrg16", "uyvy"], 2)
)
def test_colour_that_the_transport_lost(refused, events, encoding):
    for message in messages(events, "back"):
        message.format = f"{encoding}; jpeg compressed mono8"
    refused(events, "Colour lost in compression", "colour", "back", "rgb8")


@pytest.mark.parametrize(
    ("factor", "title", "words"),
    [(4, "Lens too narrow", "its lens spans"), (2000, "Calibration implausible", "focal lengths")],
)
def test_a_long_lens_is_named(judge, events, factor, title, words):
    [info] = messages(events, "front_info")
    info.k = info.k * [factor, 1, 1, 1, factor, 1, 1, 1, 1]
    verdict = judge(events)
    assert verdict.outcomes() == {title}
    assert words in verdict.notes


def test_a_camera_frame_in_body_axes_is_named_and_can_be_overridden(judge, events):
    turn = messages(events, "tf_static")[0].transforms[0].transform.rotation
    turn.x, turn.y, turn.z, turn.w = 0.0, 0.0, 0.0, 1.0
    assert judge(events).outcomes() == {"Camera frame not optical"}
    assert judge(events, {"cameras.front.rpy_degrees": [0, 8, 0]}).outcomes() == {"planned"}


def test_fisheye_is_equidistant(judge, events):
    [info] = messages(events, "front_info")
    info.d, results = np.array([0.3, 0.1, 0, 0]), []
    for info.distortion_model in "equidistant", "fisheye":
        results.append(judge(events))
    assert results[1].outcomes() == {"planned"}
    np.testing.assert_array_equal(*(each.errors() for each in results))


def test_a_calibration_file_stands_in_for_the_topic(judge, events, tmp_path):
    [info] = messages(events, "front_info")
    info.k = info.k * [0.8, 1, 1, 1, 0.8, 1, 1, 1, 1]
    (tmp_path / "front.yaml").write_text(
        f"image_width: {info.width}\nimage_height: {info.height}\ncamera_name: narrow_stereo\n"
        f"camera_matrix:\n  rows: 3\n  cols: 3\n  data: {info.k.tolist()}\n"
        "distortion_model: plumb_bob\n"
        "distortion_coefficients:\n  rows: 1\n  cols: 5\n  data: [0., 0, 0, 0, 0.000000]\n"
    )
    without = [event for event in events if event[0] != "front_info"]
    verdict = judge(without, {"cameras.front.info_file": str(tmp_path / "front.yaml")})
    with_the_topic = judge(events)
    assert verdict.summary["warnings"] == with_the_topic.summary["warnings"]
    assert set(verdict.summary["warnings"]) <= {"Collision likely"}  # the lens misleads the network
    np.testing.assert_array_equal(verdict.errors(), with_the_topic.errors())


def test_a_camera_clock_that_is_ahead(judge, events):
    clean = judge(events)
    for camera in CAMERAS:
        for message in messages(events, camera):
            message.header.stamp.sec += 37
    verdict = judge(events)
    assert verdict.outcomes(-np.inf) == {"Stamp from the future"}
    assert "time_offset" in verdict.notes
    mended = judge(events, {f"cameras.{camera}.time_offset": -37 for camera in CAMERAS})
    np.testing.assert_array_equal(mended.errors(), clean.errors())


def test_training_leaves_out_the_same_frames(drivor, events, tmp_path, caplog):
    def white(pictures, t):
        return pictures["front"][t] + 255.0

    bag = save_bag(tmp_path / "bag", repainted(events, "front", white))
    result = drivor("train", bag, "--checkpoint", "demo", "--out", tmp_path / "out")
    assert "no samples: Camera sees nothing: front is white" in result.err

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.errors import InputError
from drivor_ros.inputs.channels import COMPRESSED_TYPE
from drivor_ros.inputs.video.stream import VideoStream
from support.faults import events_of, messages, pictures_of
from support.slow import some_quick
from support.video import CARRIERS, ENCODERS, GROUP, carry, encode

INTERRUPTED = {"Video interrupted"}
pytestmark = pytest.mark.parametrize("codec", ENCODERS)


@pytest.fixture(scope="module")
def images(clean_bag):
    return list(pictures_of(events_of(clean_bag))["front"].values())


@pytest.fixture(scope="module")
def packets(images):
    return {codec: encode(images, codec) for codec in ENCODERS}


def as_video(events, codec, packets, kind=COMPRESSED_TYPE):
    """The front camera's. A packet that is None gets lost."""
    others = [event for event in events if event[0] != "front"]
    stamps = map(stamp_of, messages(events, "front"))
    return others + [
        ("front", carry(kind, codec, data, stamp, "front"), stamp)
        for stamp, data in zip(stamps, packets, strict=True)
        if data is not None
    ]


@pytest.mark.parametrize("kind", CARRIERS)
def test_video_is_planned_on_from_the_first_keyframe(judge, events, packets, codec, kind):
    verdict = judge(as_video(events, codec, packets[codec], kind))
    assert verdict.outcomes() == {"planned"}
    assert np.mean(verdict.errors()) == pytest.approx(np.mean(judge(events).errors()), abs=0.2)
    joined_late = judge(as_video(events, codec, [None] * 4 + packets[codec][4:], kind))
    assert (joined_late.outcomes(0, 0.6), joined_late.outcomes(0.6)) == (INTERRUPTED, {"planned"})


def assert_interrupted_until_the_third_keyframe(verdict, start):
    assert verdict.outcomes(start, 2) == INTERRUPTED
    assert verdict.outcomes(0, start) == verdict.outcomes(2) == {"planned"}


@pytest.mark.parametrize("lost", some_quick([13, 10], 1))
def test_no_plan_after_a_lost_packet(judge, events, packets, codec, lost):
    kept = [None if number == lost else data for number, data in enumerate(packets[codec])]
    assert_interrupted_until_the_third_keyframe(judge(as_video(events, codec, kept)), lost / 10)


def test_no_plan_after_a_damaged_packet(judge, events, images, codec):
    # FFmpeg can tell damage within an H.265 picture only by its checksum.
    packets = encode(images, codec, more=":hash=1" if codec == "hevc" else "")
    third = len(packets[13]) // 3
    for middle in b"", b"\xa7" * third:
        damaged = packets[13][:third] + middle + packets[13][2 * third :]
        verdict = judge(as_video(events, codec, [*packets[:13], damaged, *packets[14:]]))
        assert_interrupted_until_the_third_keyframe(verdict, 1.3)


def test_b_frames_are_named(judge, events, images, codec):
    verdict = judge(as_video(events, codec, encode(images, codec, b_frames=2)))
    assert verdict.outcomes() == INTERRUPTED
    assert "max_b_frames" in verdict.notes


@settings(max_examples=60)
@given(lost=st.sets(st.integers(0, 39), max_size=6), wanted=st.sets(st.integers(0, 39)))
def test_a_picture_is_exact_or_refused_whatever_is_lost_or_skipped(packets, codec, lost, wanted):
    whole, stream = VideoStream(codec), VideoStream(codec)
    for number, data in enumerate(packets[codec]):
        expected = whole.add(data, number * SECOND // 10, "").decode()
        if number in lost:
            continue
        frame = stream.add(data, number * SECOND // 10, "")
        if number not in wanted:
            continue
        if lost.isdisjoint(range(number - number % GROUP, number)):
            np.testing.assert_array_equal(frame.decode(), expected)
        else:
            with pytest.raises(InputError):
                frame.decode()


def test_the_colours_are_those_that_were_encoded(packets, images, codec):
    decoded = VideoStream(codec).add(packets[codec][0], 0, "").decode()
    assert np.abs(decoded.astype(float) - images[0]).mean() < 3


@given(data=st.binary(max_size=60))
def test_any_bytes_are_decoded_or_refused(packets, codec, data):
    stream = VideoStream(codec)
    stream.add(packets[codec][0], 0, "")
    try:
        frame = stream.add(b"\0\0\1" + data, SECOND // 10, "")
        assert frame is None or frame.decode().ndim == 3
    except InputError as error:
        assert str(error)

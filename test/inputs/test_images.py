import struct
import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivor_ros.errors import InputError
from drivor_ros.inputs.images import read_message
from support.drives import IMAGES

H, W = 8, 12
Y, U, V = 81, 90, 240  # red


def decode_message(message, bits=16):
    return read_message(message, bits).to_rgb()


def raw(encoding, rows, width=W, height=H, padding=0, big=False):
    rows = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    size = {"width": width, "height": height, "step": rows.shape[1]}
    return SimpleNamespace(encoding=encoding, data=rows.tobytes(), is_bigendian=big, **size)


def compressed(suffix, pixels, description):
    return SimpleNamespace(format=description, data=cv2.imencode(suffix, pixels)[1].tobytes())


def flat(*pixel, dtype=np.uint8):
    return np.full((H, W, len(pixel)), pixel, dtype)


def mosaic(pattern):
    cell = np.array([255 * (colour == "r") for colour in pattern], np.uint8).reshape(2, 2)
    return np.tile(cell, (H // 2, W // 2))


def planes(first, second):
    return np.vstack([np.full((H, W), Y), np.tile([first, second], (H // 2, W // 2))]).astype("u1")


RED = {
    "rgb8": flat(255, 0, 0),
    "bgr8": flat(0, 0, 255),
    "rgba8": flat(255, 0, 0, 9),
    "bgra8": flat(0, 0, 255, 9),
    "rgb16": flat(0xFF00, 0x00FF, 0, dtype="<u2"),
    "bgra16": flat(0, 0, 0xFFFF, 0xFFFF, dtype="<u2"),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], flat(Y, U, Y, V)[:, : W // 2]),
    **dict.fromkeys(["uyvy", "yuv422"], flat(U, Y, V, Y)[:, : W // 2]),
    "nv12": planes(U, V),
    "nv21": planes(V, U),
    **{f"bayer_{p}8": mosaic(p) for p in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_grbg16": mosaic("grbg").astype("<u2") << 8,
}


def assert_red(message, bits=16):
    np.testing.assert_allclose(decode_message(message, bits), flat(255, 0, 0, dtype=int), atol=3)


@pytest.mark.parametrize("padding", [0, 1, 16])
@pytest.mark.parametrize("encoding", RED)
def test_raw_red_is_red(encoding, padding):
    assert_red(raw(encoding, RED[encoding], padding=padding))


@pytest.mark.parametrize(
    "message",
    [
        raw("rgb16", RED["rgb16"].astype(">u2"), big=True),
        compressed(".jpg", RED["bgr8"], "jpeg"),
        compressed(".jpg", RED["bgr8"], "rgb8; jpeg compressed bgr8"),
        compressed(".jpg", RED["rgb8"], "rgb8; jpeg compressed rgb8"),
        compressed(".png", RED["bgra8"], "png"),
        compressed(".png", RED["bgra16"], ""),
        compressed(".png", mosaic("bggr"), "bayer_bggr8; png compressed "),
        compressed(".tiff", RED["bgr8"], "tiff"),
    ],
)
def test_other_reds_are_red(message):
    assert_red(message)


def test_twelve_bits_in_sixteen_must_be_declared():
    message = raw("bayer_rggb16", mosaic("rggb").astype("<u2") << 4)
    assert_red(message, bits=12)
    with pytest.raises(InputError, match="`bits`"):
        decode_message(message)


def test_grey_is_grey():
    for message in raw("mono8", flat(90)), raw("mono16", flat(90 << 8, dtype="<u2")):
        assert (decode_message(message) == flat(90, 90, 90)).all()
    assert (decode_message(compressed(".jpg", flat(90), "jpeg")) == flat(90, 90, 90)).all()


def test_padded_rows_do_not_shear():
    pixels = np.arange(45, dtype=np.uint8).reshape(3, 5, 3)
    message = raw("bgr8", pixels, 5, 3, padding=1)
    assert message.step == 16
    assert (decode_message(message) == pixels[..., ::-1]).all()


JPEG, PNG = (compressed(suffix, IMAGES["front"], "").data for suffix in (".jpg", ".png"))


def png_claiming(side):
    chunk = b"IHDR" + struct.pack(">II", side, side) + PNG[24:29]
    return PNG[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + PNG[33:]


def test_a_usb_cameras_padded_jpeg_is_read():
    padded = SimpleNamespace(format="jpeg", data=JPEG[:-2] + bytes(20) + JPEG[-2:] + bytes(99))
    assert decode_message(padded).shape == IMAGES["front"].shape


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"format": "jpeg", "data": JPEG[: len(JPEG) // 2]}, "Premature end"),
        ({"format": "jpeg", "data": JPEG[: len(JPEG) // 2] + JPEG[-2:]}, "premature end"),
        ({"format": "png", "data": PNG[: len(PNG) // 2]}, "damaged"),
        ({"format": "png", "data": png_claiming(30_000)}, "pixels"),
        ({"format": "png", "data": png_claiming(9_000)}, "9000x9000"),
        ({"format": "h264", "data": b"\0\0\0\1"}, "not a JPEG"),
        ({"format": "jpeg", "data": b""}, "not a JPEG"),
        ({"format": "16UC1; compressedDepth png", "data": PNG}, "depth"),
        ({"data": bytes([9]) * 100}, "has 100 bytes"),
        ({"step": 10}, "step"),
        ({"encoding": "32FC1"}, "depth"),
        ({"encoding": "8UC3"}, "8UC3"),
        ({"encoding": "yuyv", "width": 5}, "odd"),
        ({"width": 0}, "empty"),
    ],
)
def test_bad_frames_are_refused_with_the_reason(fields, reason):
    with pytest.raises(InputError, match=reason):
        decode_message(SimpleNamespace(**vars(raw("rgb8", RED["rgb8"])) | fields))


@given(st.sampled_from(list(RED)), *[st.integers(0, 20)] * 2, st.integers(0, 90), st.binary())
def test_any_raw_message_is_read_whole_or_refused(encoding, width, height, step, data):
    size = {"width": width, "height": height, "step": step}
    message = SimpleNamespace(encoding=encoding, data=data * 200, is_bigendian=0, **size)
    with suppress(InputError):
        assert decode_message(message).shape == (height, width, 3)


@given(st.sampled_from([JPEG, PNG]), st.integers(0, 800), st.binary(min_size=1, max_size=8))
def test_any_damage_to_a_file_is_read_or_refused(data, place, junk):
    message = SimpleNamespace(format="", data=data[:place] + junk + data[place + len(junk) :])
    with suppress(InputError):
        assert decode_message(message).shape[2] == 3

"""`Image` and `CompressedImage` messages to pictures."""

import io
import re
from typing import Any

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from numpy.typing import NDArray

from drivor_ros.core.jpeg import decode_jpeg
from drivor_ros.core.picture import JPEG, Picture
from drivor_ros.errors import InputError, first_line

MAX_PIXELS = 64_000_000  # twice 8K

_CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}  # the other layouts have one
_LAYOUT_AND_DEPTH = re.compile("(rgba?|bgra?|mono|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
_PACKED_YUV = {"uyvy": "uyvy", "yuv422": "uyvy", "yuyv": "yuyv", "yuv422_yuy2": "yuyv"}
_PLANAR_YUV = ("nv12", "nv21")


def read_message(message: Any, bits: int = 16) -> Picture:
    """`bits` of a 16-bit encoding are in use. The result may be a view of the message."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return read_file(data, message.format, bits)
    return _read_raw(message, data, bits)


def has_lost_its_colour(description: str) -> bool:
    """By a `CompressedImage`'s format, such as 'bayer_rggb8; jpeg compressed mono8'."""
    source, _, stored = description.lower().partition(";")
    return "compressed mono" in stored and bool(
        re.match(r"\s*(bayer|yuv|yuy|uyvy|nv|rgb|bgr)", source)
    )


def read_file(data: NDArray[np.uint8], description: str = "", bits: int = 16) -> Picture:
    """A JPEG, PNG or TIFF. `description` is as image_transport's: 'rgb8; jpeg compressed bgr8'."""
    source, _, stored = description.lower().partition(";")
    if "depth" in stored or re.match(r"16uc1|32fc1", source):
        raise InputError(f"'{description}' is a depth image")
    is_swapped = "compressed rgb" in stored  # OpenCV was handed RGB where it expects BGR
    try:
        if data[:2].tobytes() == b"\xff\xd8":
            height, width, colours, _ = simplejpeg.decode_jpeg_header(data, strict=False)
            _check_size(width, height)
            if colours == "Gray":
                pixels, layout = decode_jpeg(data, "GRAY"), "mono"
            elif is_swapped:
                pixels, layout = decode_jpeg(data), "rgb"
            else:
                return Picture(data, JPEG, (width, height))
        else:
            pixels, layout = _decode_lossless(data)
    except (ValueError, KeyError, OSError, cv2.error, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"it cannot be decoded: {first_line(error)}") from error
    bayer = re.match("bayer_(rggb|bggr|gbrg|grbg)", source)
    if layout == "mono" and bayer and not has_lost_its_colour(description):
        layout = bayer[0]
    elif layout != "mono" and is_swapped:
        layout = "bgr" if layout == "rgb" else "rgb"
    return Picture.of(_in_8_bits(pixels, bits), layout)


def _decode_lossless(data: NDArray[np.uint8]) -> tuple[NDArray[Any], str]:
    try:
        _check_size(*PIL.Image.open(io.BytesIO(data.data), formats=("PNG", "TIFF")).size)
    except PIL.UnidentifiedImageError:
        raise InputError("it is not a JPEG, PNG or TIFF") from None
    pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise InputError("it is damaged, or has neither 8 nor 16 bits")
    return pixels, "mono" if pixels.ndim == 2 else "bgr"


def _read_raw(message: Any, data: NDArray[np.uint8], bits: int) -> Picture:
    encoding, width, height = message.encoding.lower(), message.width, message.height
    _check_size(width, height)

    def rows(count: int, length: int) -> NDArray[np.uint8]:
        if message.step < length:
            raise InputError(f"its step, {message.step}, is less than a row's {length} bytes")
        if len(data) < (needed := count * message.step):
            raise InputError(f"it has {len(data)} bytes, but its step and height need {needed}")
        return data[:needed].reshape(count, message.step)[:, :length]

    if match := _LAYOUT_AND_DEPTH.fullmatch(encoding):
        sample = np.dtype(f"{'>' if message.is_bigendian else '<'}u{int(match[2]) // 8}")
        samples = rows(height, width * _CHANNELS.get(match[1], 1) * sample.itemsize).view(sample)
        return Picture.of(_in_8_bits(samples.reshape(height, width, -1), bits), match[1])
    if encoding in _PACKED_YUV and width % 2 == 0:
        return Picture.of(rows(height, 2 * width).reshape(height, width, 2), _PACKED_YUV[encoding])
    if encoding in _PLANAR_YUV and width % 2 == height % 2 == 0:
        return Picture(rows(height * 3 // 2, width)[..., None], encoding, (width, height))
    if encoding in (*_PACKED_YUV, *_PLANAR_YUV):
        raise InputError(f"{encoding} cannot have the odd size {width}x{height}")
    if encoding in ("16uc1", "32fc1"):
        raise InputError(f"{message.encoding} is a depth image")
    raise InputError(
        f"the encoding '{message.encoding:.40}' is not one that names its colours, such as rgb8, "
        "bgr8, mono8, bayer_rggb8, yuyv or nv12"
    )


def _in_8_bits(samples: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    if samples.dtype.itemsize == 1:
        return samples
    peak = int(samples.max())
    if not 1 << (bits - 4) <= peak < 1 << bits:
        raise InputError(
            f"its brightest value is {peak}, which does not fit {bits} bits; "
            "set the camera's `bits` to the sensor's depth"
        )
    return (samples >> (bits - 8)).astype(np.uint8)


def _check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise InputError(f"its size, {width}x{height}, is empty or over {MAX_PIXELS:,} pixels")

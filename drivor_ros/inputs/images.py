"""`Image` and `CompressedImage` messages to RGB."""

import io
import re
from typing import Any

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from numpy.typing import NDArray

from drivor_ros.core.arrays import Image
from drivor_ros.errors import InputError, first_line

MAX_PIXELS = 64_000_000  # twice 8K

# encoding: (channels, OpenCV's conversion)
_INTERLEAVED = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
}
_PACKED_YUV = {
    "uyvy": cv2.COLOR_YUV2RGB_UYVY,
    "yuv422": cv2.COLOR_YUV2RGB_UYVY,
    "yuyv": cv2.COLOR_YUV2RGB_YUYV,
    "yuv422_yuy2": cv2.COLOR_YUV2RGB_YUYV,
}
_PLANAR_YUV = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
_LAYOUT_AND_DEPTH = re.compile(f"({'|'.join(_INTERLEAVED)})(8|16)")
# USB cameras pad their JPEG streams; the picture is whole.
_HARMLESS_JPEG_WARNING = re.compile(r"data: \d{1,2} extraneous bytes before marker")


def decode_message(message: Any, bits: int = 16) -> Image:
    """`bits` of a 16-bit encoding are in use. The result may be a view of the message."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return decode_file(data, message.format, bits)
    return _decode_raw(message, data, bits)


def has_lost_its_colour(description: str) -> bool:
    """By a `CompressedImage`'s format, such as 'bayer_rggb8; jpeg compressed mono8'."""
    source, _, stored = description.lower().partition(";")
    return "compressed mono" in stored and bool(
        re.match(r"\s*(bayer|yuv|yuy|uyvy|nv|rgb|bgr)", source)
    )


def decode_file(data: NDArray[np.uint8], description: str = "", bits: int = 16) -> Image:
    """A JPEG, PNG or TIFF. `description` is as image_transport's: 'rgb8; jpeg compressed bgr8'."""
    source, _, stored = description.lower().partition(";")
    if "depth" in stored or re.match(r"16uc1|32fc1", source):
        raise InputError(f"'{description}' is a depth image")
    try:
        if data[:2].tobytes() == b"\xff\xd8":
            pixels, layout = _decode_jpeg(data)
        else:
            pixels, layout = _decode_lossless(data)
    except (ValueError, KeyError, OSError, cv2.error, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"it cannot be decoded: {first_line(error)}") from error
    bayer = re.match("bayer_(rggb|bggr|gbrg|grbg)", source)
    if layout == "mono" and bayer and not has_lost_its_colour(description):
        layout = bayer[0]
    elif layout in ("rgb", "bgr") and "compressed rgb" in stored:
        layout = layout[::-1]  # OpenCV was handed RGB where it expects BGR
    return _to_rgb(pixels, layout, bits)


def _decode_jpeg(data: NDArray[np.uint8]) -> tuple[NDArray[Any], str]:
    height, width, colours, _ = simplejpeg.decode_jpeg_header(data, strict=False)
    _check_size(width, height)
    space, layout = ("GRAY", "mono") if colours == "Gray" else ("RGB", "rgb")
    # Strictly: OpenCV and Pillow fill in the missing part of a torn frame with grey.
    try:
        return simplejpeg.decode_jpeg(data, space), layout
    except ValueError as error:
        if not _HARMLESS_JPEG_WARNING.search(str(error)):
            raise
        return simplejpeg.decode_jpeg(data, space, strict=False), layout


def _decode_lossless(data: NDArray[np.uint8]) -> tuple[NDArray[Any], str]:
    try:
        _check_size(*PIL.Image.open(io.BytesIO(data.data), formats=("PNG", "TIFF")).size)
    except PIL.UnidentifiedImageError:
        raise InputError("it is not a JPEG, PNG or TIFF") from None
    pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise InputError("it is damaged, or has neither 8 nor 16 bits")
    return pixels, "mono" if pixels.ndim == 2 else "bgr"


def _decode_raw(message: Any, data: NDArray[np.uint8], bits: int) -> Image:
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
        samples = rows(height, width * _INTERLEAVED[match[1]][0] * sample.itemsize).view(sample)
        return _to_rgb(samples.reshape(height, width, -1), match[1], bits)
    if encoding in _PACKED_YUV and width % 2 == 0:
        return _convert(rows(height, 2 * width).reshape(height, width, 2), _PACKED_YUV[encoding])
    if encoding in _PLANAR_YUV and width % 2 == height % 2 == 0:
        return _convert(rows(height * 3 // 2, width), _PLANAR_YUV[encoding])
    if encoding in _PACKED_YUV | _PLANAR_YUV:
        raise InputError(f"{encoding} cannot have the odd size {width}x{height}")
    if encoding in ("16uc1", "32fc1"):
        raise InputError(f"{message.encoding} is a depth image")
    raise InputError(
        f"the encoding '{message.encoding:.40}' is not one that names its colours, such as rgb8, "
        "bgr8, mono8, bayer_rggb8, yuyv or nv12"
    )


def _to_rgb(samples: NDArray[Any], layout: str, bits: int) -> Image:
    if samples.dtype.itemsize == 2:
        peak = int(samples.max())
        if not 1 << (bits - 4) <= peak < 1 << bits:
            raise InputError(
                f"its brightest value is {peak}, which does not fit {bits} bits; "
                "set the camera's `bits` to the sensor's depth"
            )
        samples = (samples >> (bits - 8)).astype(np.uint8)
    conversion = _INTERLEAVED[layout][1]
    return samples if conversion is None else _convert(samples, conversion)


def _convert(samples: NDArray[np.uint8], conversion: int) -> Image:
    return np.asarray(cv2.cvtColor(samples, conversion), np.uint8)


def _check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise InputError(f"its size, {width}x{height}, is empty or over {MAX_PIXELS:,} pixels")

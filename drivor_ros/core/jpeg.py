"""Strict JPEG decoding. Other decoders fill the missing part of a torn frame with grey."""

import re
from typing import Literal

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from drivor_ros.errors import InputError, first_line

MOST_HALVINGS = 3  # that the decoder does by leaving out work
# USB cameras pad their JPEG streams; the picture is whole.
_HARMLESS_WARNING = re.compile(r"data: \d{1,2} extraneous bytes before marker")


def decode_jpeg(
    data: NDArray[np.uint8], colours: Literal["RGB", "GRAY"] = "RGB", halvings: int = 0
) -> NDArray[np.uint8]:
    """(height, width, channels). Each halving leaves out an odd last row or column."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
        scale = 2**halvings
        # The decoder takes its smallest scale that gives so much, and rounds sizes up.
        least = {"min_height": -(-height // scale), "min_width": -(-width // scale)}
        try:
            pixels = simplejpeg.decode_jpeg(data, colours, **least)
        except ValueError as error:
            if not _HARMLESS_WARNING.search(str(error)):
                raise
            pixels = simplejpeg.decode_jpeg(data, colours, strict=False, **least)
    except (ValueError, KeyError) as error:
        raise InputError(f"it cannot be decoded: {first_line(error)}") from error
    return np.asarray(pixels[: height // scale, : width // scale])


def check_jpeg(data: NDArray[np.uint8]) -> None:
    """Raises what `decode_jpeg` would, in less time."""
    decode_jpeg(data, "GRAY", MOST_HALVINGS)

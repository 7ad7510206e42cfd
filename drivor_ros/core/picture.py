"""A camera's picture as it was sent, so that a processor or a GPU can turn it into RGB."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Image
from drivor_ros.core.jpeg import decode_jpeg

JPEG = "jpeg"  # in colour
_CONVERSIONS = {
    "bgr": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_RGBA2RGB,
    "bgra": cv2.COLOR_BGRA2RGB,
    "mono": cv2.COLOR_GRAY2RGB,
    "bayer_rggb": cv2.COLOR_BayerRGGB2RGB,
    "bayer_bggr": cv2.COLOR_BayerBGGR2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGBRG2RGB,
    "bayer_grbg": cv2.COLOR_BayerGRBG2RGB,
    "uyvy": cv2.COLOR_YUV2RGB_UYVY,
    "yuyv": cv2.COLOR_YUV2RGB_YUYV,
    "nv12": cv2.COLOR_YUV2RGB_NV12,
    "nv21": cv2.COLOR_YUV2RGB_NV21,
}
LAYOUTS = ("rgb", *_CONVERSIONS)  # besides JPEG


@dataclass(frozen=True)
class Picture:
    data: NDArray[np.uint8]  # a JPEG's bytes, or else (rows, columns, channels)
    layout: str
    size: tuple[int, int]  # [px] width, height

    @classmethod
    def of(cls, data: NDArray[np.uint8], layout: str = "rgb") -> Self:
        """With one row of `data` for each row of pixels."""
        height, width = data.shape[:2]
        return cls(data.reshape(height, width, -1), layout, (width, height))

    def to_rgb(self) -> Image:
        """It may be a view of the message. A damaged JPEG raises an `InputError`."""
        if self.layout == JPEG:
            return decode_jpeg(self.data)
        if self.layout == "rgb":
            return self.data
        return np.asarray(cv2.cvtColor(self.data, _CONVERSIONS[self.layout]), np.uint8)

"""`core.view.develop` in torch, for any device. Images are uint8 (height, width, 3)."""

from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, conv2d, grid_sample, pad

from drivor_ros.core.picture import Picture
from drivor_ros.core.view import SAMPLES
from drivor_ros.core.warp import FILL, Warp
from drivor_ros.network.backends.resize import as_tensor

# What a pixel takes from its neighbours of each colour.
_SQUARE = [[0.25, 0.5, 0.25], [0.5, 1.0, 0.5], [0.25, 0.5, 0.25]]
_CROSS = [[0.0, 0.25, 0.0], [0.25, 1.0, 0.25], [0.0, 0.25, 0.0]]
# ITU-R BT.601 with limited range, as in OpenCV.
_LUMA_GAIN, _BLACK, _NO_COLOUR = 1.164, 16, 128
_RGB_FROM_U, _RGB_FROM_V = (0.0, -0.391, 2.018), (1.596, -0.813, 0.0)


class Developer:
    """For one camera. It keeps on the device what is the same for each of its pictures."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._neighbours = self._constant([[_SQUARE], [_CROSS], [_SQUARE]])
        self._from_u, self._from_v, self._fill = (
            self._constant(each).view(1, 3, 1, 1) for each in (_RGB_FROM_U, _RGB_FROM_V, FILL)
        )
        self._warp: Warp | None = None
        self._grid = torch.empty(0)
        self._blur: list[Tensor] = []
        self._sampled_size = (0, 0)
        self._sampled = torch.empty(0), torch.empty(0)  # rows, columns

    def to_rgb(self, picture: Picture) -> Tensor:
        """Of any layout but JPEG. It is uploaded as it came, which is the least to copy."""
        data, layout = as_tensor(picture.data).to(self._device), picture.layout
        if layout in ("rgb", "rgba"):
            return data[..., :3]
        if layout in ("bgr", "bgra"):
            return data[..., :3].flip(-1)
        if layout == "mono":
            return data.expand(-1, -1, 3)
        if layout.startswith("bayer_"):
            return self._debayer(data[..., 0], layout.removeprefix("bayer_"))
        if layout in ("uyvy", "yuyv"):
            luma, chroma = data.unbind(-1) if layout == "yuyv" else data.unbind(-1)[::-1]
            return self._from_yuv(luma, chroma[:, 0::2], chroma[:, 1::2])
        luma, chroma = data[..., 0].split(picture.size[1])
        first, second = chroma.repeat_interleave(2, dim=0).unflatten(1, (-1, 2)).unbind(-1)
        u, v = (first, second) if layout == "nv12" else (second, first)
        return self._from_yuv(luma, u, v)

    def samples_of(self, image: Tensor) -> Tensor:
        height, width, _ = image.shape
        if self._sampled_size != (width, height):
            columns, rows = (
                torch.arange(count, device=self._device) * side // count
                for count, side in zip(SAMPLES, (width, height), strict=True)
            )
            self._sampled_size, self._sampled = (width, height), (rows[:, None], columns)
        return image[self._sampled]

    def warp(self, image: Tensor, warp: Warp) -> Tensor:
        planes = image.permute(2, 0, 1)[None].to(
            torch.float32, memory_format=torch.contiguous_format
        )
        for _ in range(warp.halvings):
            planes = avg_pool2d(planes, 2)
        if warp is not self._warp:
            self._keep(warp, planes.shape[3], planes.shape[2])
        for kernel in self._blur:
            down, across = kernel.shape[2] // 2, kernel.shape[3] // 2
            planes = conv2d(pad(planes, (across, across, down, down), "reflect"), kernel, groups=3)
        # Outside the image, grid_sample gives zero.
        return _levels(
            grid_sample(planes - self._fill, self._grid, align_corners=True) + self._fill
        )

    def _keep(self, warp: Warp, width: int, height: int) -> None:
        pixels = np.stack(warp.maps, axis=-1)[None]
        self._grid = self._constant(2 * pixels / np.maximum([width - 1, height - 1], 1) - 1)
        self._blur = [
            self._constant(kernel).view(shape).repeat(3, 1, 1, 1)
            for kernel, shape in zip(warp.blur, [(1, -1), (-1, 1)], strict=False)
        ]
        self._warp = warp

    def _debayer(self, mosaic: Tensor, pattern: str) -> Tensor:
        """Bilinear. As in OpenCV, the outermost pixels repeat their neighbours."""
        planes = torch.zeros(1, 3, *mosaic.shape, device=self._device)
        for (row, column), colour in zip(product((0, 1), repeat=2), pattern, strict=True):
            planes[0, "rgb".index(colour), row::2, column::2] = mosaic[row::2, column::2]
        return _levels(pad(conv2d(planes, self._neighbours, groups=3), (1, 1, 1, 1), "replicate"))

    def _from_yuv(self, luma: Tensor, u: Tensor, v: Tensor) -> Tensor:
        """`u` and `v` have half as many columns."""
        colour = (u.float() - _NO_COLOUR) * self._from_u + (v.float() - _NO_COLOUR) * self._from_v
        grey = _LUMA_GAIN * (luma.float() - _BLACK).clamp_(min=0)
        return _levels(grey + colour.repeat_interleave(2, dim=3))

    def _constant(self, values: object) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self._device)


def _levels(planes: Tensor) -> Tensor:
    """(1, 3, height, width), which is used up, to an image. Halves are rounded up."""
    return planes.add_(0.5).clamp_(0, 255).to(torch.uint8)[0].permute(1, 2, 0)

"""Pillow's antialiased bicubic resize, which the network was trained with, on torch."""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from drivor_ros.core.arrays import Image

# Images are often views of a message's read-only buffer, and are only ever read here.
warnings.filterwarnings("ignore", "The given NumPy array is not writable", module=__name__)


def as_tensor(image: Image) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(image))


def resize_on(device: torch.device, image: Image, size: tuple[int, int]) -> Tensor:
    if device.type == "cpu":
        return resize(as_tensor(image), size)
    return resize_in_float(as_tensor(image).to(device), size)


def resize(image: Tensor, size: tuple[int, int]) -> Tensor:
    """uint8 (H, W, 3) to `size` (width, height), with torch's uint8 kernel. CPU only."""
    return _bicubic(image.unsqueeze(0).permute(0, 3, 1, 2), *size)[0].permute(1, 2, 0)


def resize_in_float(image: Tensor, size: tuple[int, int]) -> Tensor:
    """The same on any device. Like Pillow, it rounds to 8 bits after each of two passes."""
    width, height = size
    planes = image.permute(2, 0, 1)[None].to(torch.float32, memory_format=torch.contiguous_format)
    planes = _bicubic(planes, width, len(image)).round_().clamp_(0, 255)
    planes = _bicubic(planes, width, height).round_().clamp_(0, 255)
    return planes[0].permute(1, 2, 0).to(torch.uint8)


def resize_matrix(old: int, new: int) -> Tensor:
    """(old, new): one of those passes as a product, for runtimes that lack this resize."""
    return _bicubic(torch.eye(old)[None, None], new, old)[0, 0]


def _bicubic(planes: Tensor, width: int, height: int) -> Tensor:
    if planes.shape[2:] == (height, width):
        return planes
    resized: Tensor = interpolate(planes, (height, width), mode="bicubic", antialias=True)
    return resized

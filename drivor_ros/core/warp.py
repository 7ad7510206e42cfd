"""Redraws one camera's image as the training camera, turned about the same point, would see it."""

import math

import cv2
import numpy as np
from scipy.ndimage import zoom

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.observation import PIXEL_MEAN

# What the camera cannot see gets the colour that normalises to zero. Smeared or mirrored borders
# would show road and cars that are not there.
FILL = tuple(round(255 * level) for level in PIXEL_MEAN)
_BLUR = 0.3  # [target px] the blur's deviation: about as sharp as the resize of training
_SPARE = 1.3  # source pixels for each target pixel: with fewer, interpolation blurs
_GRID_STEP = 8  # [px] the map is exact on this grid and linear in between


def halve(image: Image) -> Image:
    """The mean of each 2x2 block. An odd last row or column is left out."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return np.asarray(cv2.resize(image[: 2 * height, : 2 * width], (width, height)), np.uint8)


def _gaussian(deviation: float) -> Floats:
    length = 2 * math.ceil(1.6 * deviation) + 1
    return np.asarray(cv2.getGaussianKernel(length, deviation), np.float32).ravel()


def _grid(size: tuple[int, int], step: float) -> Floats:
    """Pixels (rows, columns, 2) from corner to corner."""
    axes = (np.linspace(0, side - 1, int(side / step) + 2) for side in size)
    return np.stack(np.meshgrid(*axes), axis=-1)


def largest_ray_angle(lens: Lens, rotation: Floats, target: Camera) -> float:
    """[deg] between what the two cameras see at the same place in their images."""
    pixels = _grid(target.lens.size, max(target.lens.size) / 12).reshape(-1, 2)
    rays = lens.resized(target.lens.size).unproject(pixels) @ rotation.T
    wanted = target.lens.unproject(pixels) @ np.transpose(target.rotation)
    chords = np.linalg.norm(rays - wanted, axis=1)
    return float(np.degrees(2 * np.arcsin(min(chords.max() / 2, 1))))


class Warp:
    def __init__(self, lens: Lens, rotation: Floats, target: Camera, size: tuple[int, int]) -> None:
        """From images of `lens.size` to the target's view at `size`."""
        pixels = _grid(size, _GRID_STEP)
        rays = target.lens.resized(size).unproject(pixels.reshape(-1, 2))
        source = lens.project(rays @ np.transpose(target.rotation) @ rotation).reshape(pixels.shape)
        seen = ((source >= -0.5) & (source <= np.array(lens.size) - 0.5)).all(axis=-1)
        self.coverage = float(seen.mean())

        # Source pixels for each target pixel, along the source's x and y.
        spacing = pixels[1, 1] - pixels[0, 0]
        down, across = np.gradient(source, spacing[1], spacing[0], axis=(0, 1))
        density = np.hypot(down, across)[seen]
        density = density[np.isfinite(density).all(axis=1)]
        shrink = np.median(density, axis=0) if len(density) else np.ones(2)
        # Against aliasing: halving, which is OpenCV's fast case, and a blur for what is left.
        self.halvings = int(np.log2(max(shrink.min() / _SPARE, 1)))
        scale = 2**self.halvings
        shrunk, left = np.array(lens.size) // scale, shrink / scale
        self.blur: list[Floats] = []  # a kernel along the rows and one down the columns, if any
        if left.max() > 1.2:
            self.blur = [_gaussian(_BLUR * each if each > 1.2 else 0.01) for each in left]
        source = (source + 0.5) / scale - 0.5
        factors = np.divide(size[::-1], source.shape[:2])
        x, y = (zoom(source[..., k].astype(np.float32), factors, order=1) for k in (0, 1))
        inside = (x >= -0.5) & (x <= shrunk[0] - 0.5) & (y >= -0.5) & (y <= shrunk[1] - 0.5)
        # Edge pixels are pulled inwards, so that they do not blend with the fill.
        self.maps = [
            np.where(inside, np.clip(axis, 0, side - 1), -10).astype(np.float32)
            for axis, side in zip((x, y), shrunk, strict=True)
        ]

    def __call__(self, image: Image, halved: int = 0) -> Image:
        """`halved` is how many of its halvings the image has already had."""
        for _ in range(self.halvings - halved):
            image = halve(image)
        if self.blur:
            across, down = self.blur
            image = np.asarray(cv2.sepFilter2D(image, -1, across, down), np.uint8)
        x, y = self.maps
        return np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderValue=FILL), np.uint8)

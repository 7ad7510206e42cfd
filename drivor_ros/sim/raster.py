"""Draws flat faces into an image, the nearer over the further."""

import math
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.compiled import compiled

NEAR, FAR = 0.2, 110.0  # [m]
HAZE = (205.0, 215.0, 225.0)  # the colour into which all fades at FAR


class Faces(NamedTuple):
    corners: Floats  # (F, 4, 3) anticlockwise from the side that shows
    colours: Floats  # (F, 3)


@compiled
def draw_faces(
    image: Image, faces: Faces, position: Floats, rotation: Floats, intrinsics: Floats
) -> None:
    """`position` and `rotation` place the camera's optical frame among the faces."""
    nearness = np.zeros(image.shape[:2], np.float32)  # 1 / depth
    seen, pixels, colour = np.empty((4, 3)), np.empty((5, 3)), np.empty(3, np.uint8)
    for face in range(len(faces.corners)):
        for corner in range(4):
            for axis in range(3):
                seen[corner, axis] = 0.0
                for k in range(3):
                    offset = faces.corners[face, corner, k] - position[k]
                    seen[corner, axis] += offset * rotation[k, axis]
        distance = math.sqrt(seen[0, 0] ** 2 + seen[0, 2] ** 2)
        count = _project(seen, intrinsics, pixels) if distance < FAR else 0
        if count:
            haze = (distance / FAR) ** 2
            for k in range(3):
                colour[k] = faces.colours[face, k] * (1 - haze) + HAZE[k] * haze
            _fill(image, nearness, pixels[:count], colour)


@compiled
def _project(seen: Floats, intrinsics: Floats, pixels: Floats) -> int:
    """Writes column, row and nearness of what is before the camera. 0 if it faces away."""
    count = 0
    for a in range(4):
        b = (a + 1) % 4
        if seen[a, 2] >= NEAR:
            for k in range(3):
                pixels[count, k] = seen[a, k]
            count += 1
        if (seen[a, 2] >= NEAR) != (seen[b, 2] >= NEAR):
            share = (NEAR - seen[a, 2]) / (seen[b, 2] - seen[a, 2])
            for k in range(3):
                pixels[count, k] = seen[a, k] + share * (seen[b, k] - seen[a, k])
            count += 1
    for a in range(count):
        pixels[a, 2] = 1 / pixels[a, 2]
        for k in range(2):
            pixels[a, k] = pixels[a, k] * pixels[a, 2] * intrinsics[k, k] + intrinsics[k, 2]
    area = 0.0
    for a in range(count):
        b = (a + 1) % count
        area += pixels[a, 0] * pixels[b, 1] - pixels[b, 0] * pixels[a, 1]
    return count if area < 0 else 0


@compiled
def _fill(image: Image, nearness: Floats, pixels: Floats, colour: Image) -> None:
    height, width = nearness.shape
    if pixels[:, 0].max() < 0 or pixels[:, 0].min() > width:
        return
    top, bottom = max(math.ceil(pixels[:, 1].min()), 0), min(math.ceil(pixels[:, 1].max()), height)
    for row in range(top, bottom):
        left, right, at_left, at_right = math.inf, -math.inf, 0.0, 0.0
        for a in range(len(pixels)):
            b = (a + 1) % len(pixels)
            if (pixels[a, 1] <= row) != (pixels[b, 1] <= row):
                share = (row - pixels[a, 1]) / (pixels[b, 1] - pixels[a, 1])
                x = pixels[a, 0] + share * (pixels[b, 0] - pixels[a, 0])
                near = pixels[a, 2] + share * (pixels[b, 2] - pixels[a, 2])
                if x < left:
                    left, at_left = x, near
                if x > right:
                    right, at_right = x, near
        if right <= left:
            continue
        slope = (at_right - at_left) / (right - left)
        for column in range(max(math.ceil(left), 0), min(math.ceil(right), width)):
            near = at_left + slope * (column - left)
            if near > nearness[row, column]:
                nearness[row, column] = near
                for k in range(3):
                    image[row, column, k] = colour[k]

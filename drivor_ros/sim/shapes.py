"""The simple solids of which everything in the town is built."""

from collections.abc import Iterable

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.sim.raster import Faces

Colour = tuple[float, float, float]
Span = tuple[float, float]
_SHADES = np.array([[0.85], [0.7], [0.9], [0.76], [1.0]])  # rear, right, front, left, top


def box(along: Span, width: float, up: Span, colour: Colour, taper: Span = (0, 0)) -> Faces:
    """Its top is narrower by `taper` [m] along and across, at each side."""
    plan = np.array([(along[0], width), (along[0], -width), (along[1], -width), (along[1], width)])
    plan[:, 1] /= 2
    inwards = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)]) * taper
    low, high = np.insert(plan, 2, up[0], axis=1), np.insert(plan + inwards, 2, up[1], axis=1)
    following = [1, 2, 3, 0]
    walls = np.stack([low, low[following], high[following], high], axis=1)
    return Faces(np.concatenate([walls, high[None]]), _SHADES * colour)


def panel(x: float, outline: Iterable[Span], colour: Colour) -> Faces:
    """It faces towards -x. Its four corners (y, z) run anticlockwise as seen from there."""
    return Faces(np.array([[(x, y, z) for y, z in outline]]), np.array([colour], np.float64))


def disc(x: float, centre: Span, radius: float, colour: Colour) -> Faces:
    """An octagon, facing towards -x."""
    angles = (np.arange(8) + 0.5) * np.pi / 4
    rim = centre + radius * np.column_stack([-np.cos(angles), np.sin(angles)])
    parts = [0, 1, 2, 3], [0, 3, 4, 7], [4, 5, 6, 7]
    return joined(panel(x, rim[part].tolist(), colour) for part in parts)


def placed(faces: Faces, pose: Floats | tuple[float, float, float]) -> Faces:
    """From the frame of `pose` (x, y, heading) to its parent."""
    cos, sin = np.cos(pose[2]), np.sin(pose[2])
    turned = faces.corners @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return Faces(turned + (pose[0], pose[1], 0), faces.colours)


def joined(parts: Iterable[Faces]) -> Faces:
    corners, colours = zip(Faces(np.empty((0, 4, 3)), np.empty((0, 3))), *parts, strict=True)
    return Faces(np.concatenate(corners), np.concatenate(colours))

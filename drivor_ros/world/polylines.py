"""Lines of points (N, 2), or of poses (N, 3), and places along them."""

import numpy as np
from numpy.typing import ArrayLike

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled


def distances_of(line: Floats) -> Floats:
    """(N,) from its start to each point."""
    return np.append(0.0, np.cumsum(np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1)))


def interpolate(line: Floats, distances: Floats, wanted: ArrayLike) -> Floats:
    """Its rows at the `wanted` distances. The ends hold beyond themselves."""
    return np.stack([np.interp(np.asarray(wanted), distances, axis) for axis in line.T], axis=-1)


def resample(line: Floats, count: int) -> Floats:
    distances = distances_of(line)
    return interpolate(line, distances, np.linspace(0, distances[-1], count))


def with_headings(points: Floats) -> Floats:
    """(N, 3) whose headings do not wrap."""
    tangents = np.gradient(points, axis=0)
    return np.column_stack([points, np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0]))])


def distances_from(line: Floats, points: Floats) -> Floats:
    """How far each of points (N, 2) is from `line` (M, 2)."""
    nearest = interpolate(line, distances_of(line), distance_along(line, points))
    return np.linalg.norm(points - nearest, axis=1)


@compiled
def distance_along(line: Floats, points: Floats) -> Floats:
    """How far along `line` (M, 2) the nearest place to each of points (N, 2) is."""
    along, nearest, start = np.zeros(len(points)), np.full(len(points), np.inf), 0.0
    for m in range(len(line) - 1):
        dx, dy = line[m + 1, 0] - line[m, 0], line[m + 1, 1] - line[m, 1]
        length = max(np.hypot(dx, dy), 1e-12)
        for n in range(len(points)):
            px, py = points[n, 0] - line[m, 0], points[n, 1] - line[m, 1]
            share = min(max((px * dx + py * dy) / length**2, 0.0), 1.0)
            squared = (px - share * dx) ** 2 + (py - share * dy) ** 2
            if squared < nearest[n]:
                nearest[n], along[n] = squared, start + share * length
        start += length
    return along

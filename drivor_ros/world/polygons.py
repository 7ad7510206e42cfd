"""Many polygons in flat arrays, and which points lie in them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats


class Polygons(NamedTuple):
    edges: Floats  # (E, 4): x0, y0, x1, y1; a hole's edges count among its polygon's
    spans: NDArray[np.int64]  # (P, 2): each polygon's first edge, and one past its last
    boxes: Floats  # (P, 4): least x, least y, greatest x, greatest y

    def select(self, which: Any) -> "Polygons":
        return Polygons(self.edges, self.spans[which], self.boxes[which])

    def near(self, centre: Floats, reach: float) -> NDArray[np.bool_]:
        low, high = self.boxes[:, :2] - reach, self.boxes[:, 2:] + reach
        return np.asarray(((low <= centre) & (centre <= high)).all(axis=1))


def pack(polygons: Sequence[Sequence[Floats]]) -> Polygons:
    """Each polygon is its rings (N, 2), the outer one first."""
    edges = [
        np.vstack([np.hstack([r, np.roll(r, -1, axis=0)]) for r in rings]) for rings in polygons
    ]
    ends = np.cumsum([0, *map(len, edges)], dtype=np.int64)
    boxes = [(*rings[0].min(axis=0), *rings[0].max(axis=0)) for rings in polygons]
    return Polygons(
        np.vstack([np.empty((0, 4)), *edges]),
        np.column_stack([ends[:-1], ends[1:]]),
        np.array(boxes, np.float64).reshape(-1, 4),
    )


@njit(cache=True)
def _crosses(x0: float, y0: float, x1: float, y1: float, x: float, y: float) -> bool:
    """Whether the ray from the point towards +x crosses the edge."""
    return (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)


@njit(cache=True)
def holds(polygons: Polygons, index: int, x: float, y: float) -> bool:
    edges, boxes = polygons.edges, polygons.boxes
    if not (boxes[index, 0] <= x <= boxes[index, 2] and boxes[index, 1] <= y <= boxes[index, 3]):
        return False
    inside = False
    for e in range(polygons.spans[index, 0], polygons.spans[index, 1]):
        inside ^= _crosses(edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3], x, y)
    return inside


@njit(cache=True)
def in_any(polygons: Polygons, xs: Floats, ys: Floats) -> NDArray[np.bool_]:
    """For points (groups, N). A group lies close together, so few edges matter to it."""
    found, inside = np.zeros(xs.shape, np.bool_), np.empty(xs.shape[1], np.bool_)
    edges, boxes = polygons.edges, polygons.boxes
    for g in range(len(xs)):
        left, bottom, right, top = xs[g].min(), ys[g].min(), xs[g].max(), ys[g].max()
        for p in range(len(boxes)):
            if (
                boxes[p, 0] > right
                or boxes[p, 1] > top
                or boxes[p, 2] < left
                or boxes[p, 3] < bottom
            ):
                continue
            inside[:] = False
            for e in range(polygons.spans[p, 0], polygons.spans[p, 1]):
                x0, y0, x1, y1 = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
                if max(y0, y1) >= bottom and min(y0, y1) <= top and max(x0, x1) >= left:
                    for n in range(len(inside)):
                        inside[n] ^= _crosses(x0, y0, x1, y1, xs[g, n], ys[g, n])
            found[g] |= inside
    return found


@njit(cache=True)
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

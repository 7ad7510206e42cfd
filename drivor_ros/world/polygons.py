"""Many polygons in flat arrays, and which points lie in them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled


class Polygons(NamedTuple):
    edges: Floats  # (E, 4): x0, y0, x1, y1; a hole's edges count among its polygon's
    spans: NDArray[np.int64]  # (P, 2): each polygon's first edge, and one past its last
    boxes: Floats  # (P, 4): least x, least y, greatest x, greatest y

    def select(self, which: Any) -> "Polygons":
        return Polygons(self.edges, self.spans[which], self.boxes[which])

    def near(self, centre: Floats, reach: float) -> NDArray[np.bool_]:
        low, high = self.boxes[:, :2] - reach, self.boxes[:, 2:] + reach
        return np.asarray(((low <= centre) & (centre <= high)).all(axis=1))

    def cut(self, centre: Floats, reach: float) -> "Polygons":
        """Only the edges that decide whether they hold a point within `reach` of `centre`."""
        near = self.select(self.near(centre, reach))
        counts = near.spans[:, 1] - near.spans[:, 0]
        starts = np.cumsum(counts) - counts
        edges = self.edges[np.arange(counts.sum()) + np.repeat(near.spans[:, 0] - starts, counts)]
        xs, ys = edges[:, ::2] - centre[0], edges[:, 1::2] - centre[1]
        kept = (ys.max(axis=1) >= -reach) & (ys.min(axis=1) <= reach) & (xs.max(axis=1) >= -reach)
        kept_before = np.append(0, np.cumsum(kept))
        spans = np.column_stack([kept_before[starts], kept_before[starts + counts]])
        return Polygons(edges[kept], spans, near.boxes)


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


@compiled
def _crosses(x0: float, y0: float, x1: float, y1: float, x: float, y: float) -> bool:
    """Whether the ray from the point towards +x crosses the edge."""
    return (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)


@compiled
def holds(polygons: Polygons, index: int, x: float, y: float) -> bool:
    edges, boxes = polygons.edges, polygons.boxes
    if not (boxes[index, 0] <= x <= boxes[index, 2] and boxes[index, 1] <= y <= boxes[index, 3]):
        return False
    inside = False
    for e in range(polygons.spans[index, 0], polygons.spans[index, 1]):
        inside ^= _crosses(edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3], x, y)
    return inside


@compiled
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

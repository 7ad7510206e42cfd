"""The part of a map that lies along a drive, as plain lists for a page to draw."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from drivor_ros.core.arrays import Floats
from drivor_ros.world.road_map import Rings, RoadMap

_REACH = 80.0  # [m]


def sketch_of(road_map: RoadMap, places: Floats) -> dict[str, Any]:
    """Around `places` (N, 2). Points are from `origin`: a browser draws with 32-bit floats."""
    origin, tree = places[0].round(), KDTree(places)

    def is_near(line: Floats) -> bool:
        low, high = line.min(axis=0), line.max(axis=0)
        return bool(tree.query((low + high) / 2)[0] < _REACH + np.linalg.norm(high - low) / 2)

    def listed(shapes: list[Rings]) -> list[list[list[float]]]:
        near = (rings for rings in shapes if is_near(rings[0]))
        return [[(ring - origin).round(2).ravel().tolist() for ring in rings] for rings in near]

    lanes, areas = road_map.lanes, road_map.areas
    return {
        "origin": origin.tolist(),
        "roads": listed(
            [*areas, *(lane.rings for lane in lanes if lane.intersection or not areas)]
        ),
        "lanes": listed([lane.rings for lane in lanes if not lane.intersection]),
        "crossings": listed(road_map.crossings),
        "lines": listed([[control.line] for lane in lanes for control in lane.controls]),
    }

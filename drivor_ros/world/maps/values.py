"""What both formats hold: lines, degrees and speed limits."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.errors import InputError

NEEDS_PROJECTION = "its coordinates are latitudes and longitudes; set `map.projection`"
Project = Callable[[Floats], Floats]  # (N, 2) longitude, latitude to x, y
_UNITS = {"": 1 / 3.6, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "ms": 1.0, "mps": 1.0}


def read_line(points: Any, least: int = 2) -> Floats:
    line = np.array([point[:2] for point in points], np.float64)
    if line.shape[1:] != (2,) or len(line) < least or not np.isfinite(line).all():
        raise InputError(f"a line or ring needs at least {least} finite points")
    return line


def projector(projection: str, near: Floats) -> Project:
    """UTM: absolute, within its MGRS square, or relative to an origin 'LAT LON'."""
    from pyproj import Transformer

    origin = None if projection in ("utm", "mgrs") else np.array(projection.split()[::-1], float)
    longitude, latitude = near if origin is None else origin
    zone = (32600 if latitude >= 0 else 32700) + int((longitude + 180) // 6) % 60 + 1
    transformer = Transformer.from_crs(4326, zone, always_xy=True)

    def to_utm(degrees: Floats) -> Floats:
        return read_line(np.column_stack(transformer.transform(*degrees.T.tolist())), 1)

    corner = to_utm(np.array([(longitude, latitude)]))[0]
    offset = {"utm": 0, "mgrs": corner // 1e5 * 1e5}.get(projection, corner)
    return lambda degrees: to_utm(degrees) - offset


def read_speed_limit(given: object) -> float:
    """[m/s] A bare number is in km/h, as on a sign."""
    text = str(given).strip().lower()
    if text in ("", "none"):
        return math.inf
    found = re.fullmatch(r"(\d+(?:[.,]\d*)?)\s*([a-z/]*)", text)
    if found is None or (unit := found[2].replace("/", "")) not in _UNITS:
        raise InputError(f"the speed limit '{text:.40}' is not a number of km/h, mph or m/s")
    return float(found[1].replace(",", ".")) * _UNITS[unit]

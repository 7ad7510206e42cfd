"""Reads a map from a file or a message, and names what is wrong with it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from drivor_ros.errors import MALFORMED, InputError, first_line
from drivor_ros.world.maps.geojson import parse_geojson
from drivor_ros.world.maps.lanelet2 import parse_lanelet2
from drivor_ros.world.maps.projector_info import projection_beside
from drivor_ros.world.road_map import RoadMap

_MAX_SIZE = 1 << 30  # [bytes]


def read_map(path: Path, projection: str = "") -> RoadMap:
    if path.stat().st_size > _MAX_SIZE:
        raise InputError(f"{path} is over 1 GB; cut the map down to the drive")
    parse = parse_lanelet2 if path.suffix.lower() in (".osm", ".xml") else parse_geojson
    return _checked(parse, path.read_bytes(), projection or projection_beside(path), str(path))


@lru_cache(maxsize=1)  # a map is often published again and again
def read_map_text(geojson: str, projection: str = "") -> RoadMap:
    return _checked(parse_geojson, geojson.encode(), projection, "on `map.topic`")


def _checked(
    parse: Callable[[bytes, str], RoadMap], data: bytes, projection: str, source: str
) -> RoadMap:
    try:
        road_map = parse(data, projection)
    except KeyError as error:
        raise InputError(f"the map {source} lacks {error}") from error
    except (InputError, SyntaxError, *MALFORMED) as error:
        raise InputError(f"cannot read the map {source}: {first_line(error)}") from error
    if not road_map.areas and not road_map.lanes:
        reasons = "".join(f". {warning}" for warning in road_map.warnings)
        raise InputError(f"the map {source} has no drivable area and no lane{reasons}")
    return road_map

"""Reads a map from GeoJSON or from Lanelet2's OSM."""

import difflib
import json
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.errors import InputError, first_line
from drivor_ros.world.road_map import Lane, Rings, RoadMap, lane_between

_MAX_SIZE = 1 << 30  # [bytes]
_LANES = ("road", "highway", "play_street", "bus_lane", "exit")  # Lanelet2's subtypes
_SHOULDERS = ("road_shoulder", "emergency_lane")
_AREAS = ("intersection_area", "hatched_road_markings", "parking_lot")
_PROPERTIES = ("kind", "intersection", "centerline")  # of GeoJSON
_MOST_NAMED = 10  # ids in a warning
_NEEDS_PROJECTION = "its coordinates are latitudes and longitudes; set `map.projection`"
Project = Callable[[Floats], Floats]  # (N, 2) longitude, latitude to x, y


def read_map(path: Path, projection: str = "") -> RoadMap:
    if path.stat().st_size > _MAX_SIZE:
        raise InputError(f"{path} is over 1 GB; cut the map down to the drive")
    parse = _parse_lanelet2 if path.suffix.lower() in (".osm", ".xml") else _parse_geojson
    return _checked(parse, path.read_bytes(), projection, str(path))


def read_map_message(message: Any, topic: str) -> RoadMap:
    return _checked(_parse_geojson, message.data.encode(), "", topic)


def _checked(
    parse: Callable[[bytes, str], RoadMap], data: bytes, projection: str, source: str
) -> RoadMap:
    try:
        road_map = parse(data, projection)
    except KeyError as error:
        raise InputError(f"the map {source} lacks {error}") from error
    except (
        InputError,
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        OverflowError,
        SyntaxError,
        RecursionError,
    ) as error:
        raise InputError(f"cannot read the map {source}: {first_line(error)}") from error
    if not road_map.areas and not road_map.lanes:
        reasons = "".join(f". {warning}" for warning in road_map.warnings)
        raise InputError(f"the map {source} has no drivable area and no lane{reasons}")
    return road_map


def _line(points: Any, least: int = 2) -> Floats:
    line = np.array([point[:2] for point in points], np.float64)
    if line.shape[1:] != (2,) or len(line) < least or not np.isfinite(line).all():
        raise InputError(f"a line or ring needs at least {least} finite points")
    return line


def _ring(points: Any) -> Floats:
    ring = _line(points, 3)
    return ring[:-1] if (ring[0] == ring[-1]).all() else ring


def _projector(projection: str, near: Floats) -> Project:
    """UTM: absolute, within its MGRS square, or relative to an origin 'LAT LON'."""
    from pyproj import Transformer

    origin = None if projection in ("utm", "mgrs") else np.array(projection.split()[::-1], float)
    longitude, latitude = near if origin is None else origin
    zone = (32600 if latitude >= 0 else 32700) + int((longitude + 180) // 6) % 60 + 1
    transformer = Transformer.from_crs(4326, zone, always_xy=True)

    def to_utm(degrees: Floats) -> Floats:
        return _line(np.column_stack(transformer.transform(*degrees.T.tolist())), 1)

    corner = to_utm(np.array([(longitude, latitude)]))[0]
    offset = {"utm": 0, "mgrs": corner // 1e5 * 1e5}.get(projection, corner)
    return lambda degrees: to_utm(degrees) - offset


def _parse_geojson(data: bytes, projection: str) -> RoadMap:
    document = json.loads(data)
    shapes: list[tuple[dict[str, Any], Rings]] = []
    for feature in [document] if document["type"] == "Feature" else document["features"]:
        geometry = feature["geometry"] or {"type": None}
        if geometry["type"] in ("Polygon", "MultiPolygon"):
            parts = geometry["coordinates"]
            for part in [parts] if geometry["type"] == "Polygon" else parts:
                shapes.append((_properties(feature), [_ring(ring) for ring in part]))
    if not shapes:
        return RoadMap([], [])
    outlines = np.vstack([rings[0] for _, rings in shapes])
    project: Project = np.asarray
    if np.ptp(outlines, axis=0).max() < 1 and (np.abs(outlines) <= (180, 90)).all():
        if not projection:
            raise InputError(_NEEDS_PROJECTION)
        project = _projector(projection, outlines[0])
    areas, lanes = [], []
    for properties, rings in shapes:
        rings, line = list(map(project, rings)), properties.get("centerline")
        kind = _plain_name(properties.get("kind", "lane" if line else "drivable_area"))
        if kind == _plain_name("drivable_area"):
            areas.append(rings)
        elif kind == "lane":
            crossing = _plain_name(properties.get("intersection")) in ("true", "1", "yes")
            lanes.append(Lane(rings, crossing, project(_centre_line(line)) if line else None))
        else:
            given = properties["kind"]
            raise InputError(f"a polygon's kind is '{given!s:.40}', not drivable_area or lane")
    return RoadMap(areas, lanes)


def _plain_name(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower()).replace("centre", "center")


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    """Ours, under their proper names. GIS programs write null for one that is not set."""
    found: dict[str, Any] = {}
    for name, value in (feature.get("properties") or {}).items():
        proper = _proper_name(name)
        if proper and value not in (None, "") and found.setdefault(proper, value) != value:
            raise InputError(f"a polygon has two different properties for '{proper}'")
    return found


@lru_cache(maxsize=1000)
def _proper_name(name: str) -> str | None:
    if (plain := _plain_name(name)) in _PROPERTIES:
        return plain
    # Others are passed over, but a slip in typing ours would turn every lane into an area.
    for close in difflib.get_close_matches(plain, _PROPERTIES, 1, cutoff=0.85):
        if not plain.startswith(close) or len(plain) == len(close) + 1:
            raise InputError(f"a polygon has the property '{name:.40}'; did you mean '{close}'?")
    return None


def _centre_line(given: Any) -> Floats:
    """A list of points or a LineString, which GIS programs may have stored as text."""
    if isinstance(given, str):
        given = json.loads(given)
    return _line(given["coordinates"] if isinstance(given, dict) else given)


def _parse_lanelet2(data: bytes, projection: str) -> RoadMap:
    root = ElementTree.fromstring(data)

    def tags(element: ElementTree.Element) -> dict[str, str]:
        return {tag.attrib["k"]: tag.attrib["v"] for tag in element.iterfind("tag")}

    def present(name: str) -> list[ElementTree.Element]:  # JOSM keeps what was deleted
        return [element for element in root.iterfind(name) if element.get("action") != "delete"]

    nodes = {node.attrib["id"]: node.attrib | tags(node) for node in present("node")}
    if all("local_x" in node for node in nodes.values()):
        places = _line([(node["local_x"], node["local_y"]) for node in nodes.values()])
    elif projection:
        degrees = _line([(node["lon"], node["lat"]) for node in nodes.values()])
        places = _projector(projection, degrees[0])(degrees)
    else:
        raise InputError(_NEEDS_PROJECTION)
    points = dict(zip(nodes, places, strict=True))
    ways = {way.attrib["id"]: way for way in present("way")}

    def line(way: ElementTree.Element) -> Floats:
        return _line([points[node.attrib["ref"]] for node in way.iterfind("nd")])

    areas, lanes, broken = [], [], []
    for key, way in ways.items():
        if tags(way).get("type") in _AREAS:
            try:
                areas.append([line(way)])
            except (KeyError, InputError):
                broken.append(f"area {key}")
    for relation in present("relation"):
        facts = tags(relation)
        subtype = facts.get("subtype", "road")
        if facts.get("type") != "lanelet" or subtype not in (*_LANES, *_SHOULDERS):
            continue
        members = {
            member.get("role"): member.attrib["ref"] for member in relation.iterfind("member")
        }
        try:
            left, right = _orient(line(ways[members["left"]]), line(ways[members["right"]]))
        except (KeyError, InputError):
            broken.append(f"lanelet {relation.get('id', 'without an id')}")
            continue
        lane = lane_between(left, right, intersection="turn_direction" in facts)
        areas.append(lane.rings)
        if subtype in _LANES:
            two_way = facts.get("one_way") in ("no", "false")
            lanes.append(Lane(lane.rings, lane.intersection) if two_way else lane)
    if not broken:
        return RoadMap(areas, lanes)
    more = f" and {len(broken) - _MOST_NAMED} more" if len(broken) > _MOST_NAMED else ""
    names = ", ".join(broken[:_MOST_NAMED]) + more
    return RoadMap(areas, lanes, [f"Left out of the map, for a missing bound or point: {names}"])


def _orient(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Lanelets share boundaries, which are therefore stored in either direction."""
    ends = left[[0, -1]]
    apart = [np.linalg.norm(ends - right[order], axis=1).sum() for order in ([0, -1], [-1, 0])]
    right = right if apart[0] <= apart[1] else right[::-1]
    x, y = (np.vstack([left, right[::-1]]) - left[0]).T
    clockwise = x @ np.roll(y, -1) < y @ np.roll(x, -1)
    return (left, right) if clockwise else (left[::-1], right[::-1])

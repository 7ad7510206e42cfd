"""Reads GeoJSON. docs/maps.md lists the properties."""

import difflib
import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Command
from drivor_ros.errors import InputError
from drivor_ros.world.maps.values import (
    NEEDS_PROJECTION,
    Project,
    projector,
    read_line,
    read_speed_limit,
)
from drivor_ros.world.road_map import Control, ControlKind, Lane, Rings, RoadMap

# A slip in typing one of these would change the map silently, so near misses are refused.
_LONG_NAMES = ("kind", "intersection", "centerline", "speedlimit", "changesto", "priority")
_SHORT_NAMES = ("id", "next", "turn", "twoway", "lanes", "signal")


class _Shape(NamedTuple):
    properties: dict[str, Any]
    lines: list[Floats]  # a polygon's rings, or a control's one line


def parse_geojson(data: bytes, projection: str) -> RoadMap:
    polygons, lines = _shapes(json.loads(data))
    if not polygons:
        return RoadMap([], [])
    project = _projection(np.vstack([polygon.lines[0] for polygon in polygons]), projection)
    areas, lanes, crossings = [], [], []
    for properties, rings in polygons:
        rings = list(map(project, rings))
        kind = properties.get("kind", "lane" if properties.get("centerline") else "drivable_area")
        if _plain_name(kind) == _plain_name("drivable_area"):
            areas.append(rings)
        elif _plain_name(kind) == "lane":
            lanes.append(_lane(properties, rings, project))
        elif _plain_name(kind) == "crossing":
            crossings.append(rings)
        else:
            raise InputError(
                f"a polygon's kind is '{kind!s:.40}', not drivable_area, lane or crossing"
            )
    controls: dict[str, list[Control]] = {}  # by lane
    for number, (properties, [line]) in enumerate(lines):
        control = _control(str(number), properties, project(line))
        for lane_id in _ids(properties["lanes"]):
            controls.setdefault(lane_id, []).append(control)
    _check_ids(lanes, controls)
    lanes = [replace(lane, controls=tuple(controls.get(lane.id, ()))) for lane in lanes]
    return RoadMap(areas, lanes, crossings)


def _shapes(document: dict[str, Any]) -> tuple[list[_Shape], list[_Shape]]:
    """The polygons, and the lines that have a `kind`."""
    polygons, lines = [], []
    for feature in [document] if document["type"] == "Feature" else document["features"]:
        geometry = feature["geometry"] or {"type": ""}
        if geometry["type"] in ("Polygon", "MultiPolygon"):
            for part in _parts(geometry):
                polygons.append(_Shape(_properties(feature), [_ring(ring) for ring in part]))
        elif geometry["type"] in ("LineString", "MultiLineString"):
            properties = _properties(feature)
            if _control_kind(properties):
                lines += [_Shape(properties, [read_line(part)]) for part in _parts(geometry)]
    return polygons, lines


def _parts(geometry: dict[str, Any]) -> list[Any]:
    is_multiple = geometry["type"].startswith("Multi")
    return geometry["coordinates"] if is_multiple else [geometry["coordinates"]]


def _projection(outlines: Floats, projection: str) -> Project:
    if np.ptp(outlines, axis=0).max() >= 1 or (np.abs(outlines) > (180, 90)).any():
        return np.asarray
    if not projection:
        raise InputError(NEEDS_PROJECTION)
    return projector(projection, outlines[0])


def _lane(properties: dict[str, Any], rings: Rings, project: Project) -> Lane:
    line = properties.get("centerline")
    return Lane(
        rings,
        intersection=_is_true(properties.get("intersection")),
        centre_line=project(_centre_line(line)) if line else None,
        id=_id(properties.get("id", "")),
        two_way=_is_true(properties.get("twoway")),
        speed_limit=read_speed_limit(properties.get("speedlimit", "")),
        turn=Command.parse(properties["turn"]) if "turn" in properties else None,
        next=_ids(properties["next"]) if "next" in properties else None,
        changes_to=_ids(properties.get("changesto", [])),
    )


def _control_kind(properties: dict[str, Any]) -> ControlKind | None:
    """Other lines, such as kerbs, are passed over, unless they name lanes as a control does."""
    given = properties.get("kind", "")
    kind = next((k for k in ControlKind if _plain_name(k) == _plain_name(given)), None)
    if kind is None and given and isinstance(properties.get("lanes"), list):
        raise InputError(f"a line's kind is '{given!s:.40}', not {', '.join(ControlKind)}")
    if kind and not properties.get("lanes"):
        raise InputError(f"a line of the kind {kind} names no `lanes`")
    return kind


def _control(name: str, properties: dict[str, Any], line: Floats) -> Control:
    kind = _control_kind(properties)
    assert kind is not None
    signal = _id(properties.get("signal", ""))
    if kind == ControlKind.SIGNAL and not signal:
        raise InputError("a line of the kind signal lacks the id of its `signal`")
    return Control(name, kind, line, signal, _ids(properties.get("priority", [])))


def _check_ids(lanes: list[Lane], controls: dict[str, list[Control]]) -> None:
    named = {name for lane in lanes for name in (*(lane.next or ()), *lane.changes_to)}
    named |= {name for each in controls.values() for control in each for name in control.priority}
    directed = {lane.id for lane in lanes if lane.id and lane.centre_line is not None}
    if unknown := sorted(named.union(controls) - directed):
        raise InputError(f"no lane with a centerline has the id '{unknown[0]:.40}'")


def _ring(points: Any) -> Floats:
    ring = read_line(points, 3)
    return ring[:-1] if (ring[0] == ring[-1]).all() else ring


def _is_true(value: object) -> bool:
    return _plain_name(value) in ("true", "1", "yes")


def _id(value: object) -> str:
    """GIS programs may have turned 7 into 7.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _ids(value: object) -> tuple[str, ...]:
    """A list, which GIS programs may have stored as text, or one id."""
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
    return tuple(map(_id, value if isinstance(value, list) else [value]))


def _plain_name(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower()).replace("centre", "center")


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    """Ours, under their proper names. GIS programs write null for one that is not set."""
    found: dict[str, Any] = {}
    for name, value in (feature.get("properties") or {}).items():
        proper = _proper_name(name)
        if proper and value not in (None, "") and found.setdefault(proper, value) != value:
            raise InputError(f"a feature has two different properties for '{proper}'")
    return {"id": feature.get("id", "")} | found


@lru_cache(maxsize=1000)
def _proper_name(name: str) -> str | None:
    if (plain := _plain_name(name)) in (*_LONG_NAMES, *_SHORT_NAMES):
        return plain
    for close in difflib.get_close_matches(plain, _LONG_NAMES, 1, cutoff=0.85):
        if not plain.startswith(close) or len(plain) == len(close) + 1:
            raise InputError(f"a feature has the property '{name:.40}'; did you mean '{close}'?")
    return None


def _centre_line(given: Any) -> Floats:
    """A list of points or a LineString, which GIS programs may have stored as text."""
    if isinstance(given, str):
        given = json.loads(given)
    return read_line(given["coordinates"] if isinstance(given, dict) else given)

"""Reads Lanelet2's OSM, as Lanelet2's own tools and Autoware's write it."""

import math
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Command
from drivor_ros.errors import InputError
from drivor_ros.world.maps.values import NEEDS_PROJECTION, projector, read_line, read_speed_limit
from drivor_ros.world.road_map import Control, ControlKind, Lane, RoadMap, lane_between

_LANES = ("road", "highway", "play_street", "bus_lane", "exit")  # subtypes
_SHOULDERS = ("road_shoulder", "emergency_lane")
_AREAS = ("intersection_area", "hatched_road_markings", "parking_lot")
_SIGNS = {
    **dict.fromkeys(("stop_sign", "de206", "usR1-1"), ControlKind.STOP_SIGN),
    **dict.fromkeys(("yield", "de205", "usR1-2"), ControlKind.GIVE_WAY),
}
_TURNS = {turn.value: turn for turn in (Command.LEFT, Command.STRAIGHT, Command.RIGHT)}
_MOST_NAMED = 10  # ids in a warning


class _Element(NamedTuple):
    """A way or a relation."""

    id: str
    tags: dict[str, str]
    members: dict[str, list[str]]  # ids by role; a way's nodes have the role ''


class _Document:
    def __init__(self, data: bytes, projection: str) -> None:
        root = ElementTree.fromstring(data)
        nodes = {node.attrib["id"]: node.attrib | _tags(node) for node in _present(root, "node")}
        self._points = dict(zip(nodes, _places(list(nodes.values()), projection), strict=True))
        self.ways = {way.attrib["id"]: _element(way) for way in _present(root, "way")}
        self.relations = [_element(relation) for relation in _present(root, "relation")]
        self.regulations = {
            each.id: each
            for each in self.relations
            if each.tags.get("type") == "regulatory_element"
        }
        self.yields: dict[str, list[str]] = {}  # by lanelet: the regulations under which it yields
        for regulation in self.regulations.values():
            for lanelet in regulation.members.get("yield", ()):
                self.yields.setdefault(lanelet, []).append(regulation.id)

    def line(self, way: str) -> Floats:
        return read_line([self._points[node] for node in self.ways[way].members[""]])


def parse_lanelet2(data: bytes, projection: str) -> RoadMap:
    document = _Document(data, projection)
    areas, crossings, broken = [], [], []
    roads: list[tuple[_Element, Lane]] = []
    for way in document.ways.values():
        if way.tags.get("type") in _AREAS:
            try:
                areas.append([document.line(way.id)])
            except (KeyError, InputError):
                broken.append(f"area {way.id}")
    for lanelet in document.relations:
        subtype = lanelet.tags.get("subtype", "road")
        if lanelet.tags.get("type") != "lanelet":
            continue
        if subtype not in (*_LANES, *_SHOULDERS, "crosswalk"):
            continue
        try:
            bounds = [document.line(lanelet.members[side][0]) for side in ("left", "right")]
        except (KeyError, InputError):
            broken.append(f"lanelet {lanelet.id or 'without an id'}")
            continue
        lane = lane_between(*_orient(*bounds), intersection="turn_direction" in lanelet.tags)
        if subtype == "crosswalk":
            crossings.append(lane.rings)
            continue
        areas.append(lane.rings)
        if subtype in _LANES:
            roads.append((lanelet, lane))
    bordering: dict[str, list[str]] = {}  # the lanelets along each way
    for lanelet, _ in roads:
        for side in "left", "right":
            bordering.setdefault(lanelet.members[side][0], []).append(lanelet.id)
    lanes = [_with_rules(lane, lanelet, document, bordering, broken) for lanelet, lane in roads]
    return RoadMap(areas, lanes, crossings, _warnings(list(dict.fromkeys(broken))))


def _with_rules(
    lane: Lane,
    lanelet: _Element,
    document: _Document,
    bordering: dict[str, list[str]],
    broken: list[str],
) -> Lane:
    """Adds to `broken` what it leaves out."""
    limit, controls = read_speed_limit(lanelet.tags.get("speed_limit", "")), []
    for name in lanelet.members.get("regulatory_element", ()):
        if (regulation := document.regulations.get(name)) is None:
            broken.append(f"regulatory element {name}")
        elif regulation.tags.get("subtype") == "speed_limit" and limit == math.inf:
            limit = read_speed_limit(regulation.tags.get("sign_type", ""))
    for regulation in _regulations_of(lanelet, document):
        if kind := _control_kind(regulation, lanelet, document):
            try:
                line = _stop_line(regulation, lane, document)
            except (KeyError, InputError):
                broken.append(f"the stop line of {regulation.id}")
                line = _default_line(lane)
            signal = regulation.id if kind == ControlKind.SIGNAL else ""
            priority = tuple(regulation.members.get("right_of_way", ()))
            controls.append(Control(regulation.id, kind, line, signal, priority))
    crossable = [
        way
        for way in (lanelet.members["left"][0], lanelet.members["right"][0])
        if _may_be_crossed(document.ways[way])
    ]
    return replace(
        lane,
        id=lanelet.id,
        two_way=lanelet.tags.get("one_way") in ("no", "false"),
        speed_limit=limit,
        turn=_TURNS.get(lanelet.tags.get("turn_direction", "")),
        changes_to=tuple(
            name for way in crossable for name in bordering[way] if name != lanelet.id
        ),
        controls=tuple(controls),
    )


def _regulations_of(lanelet: _Element, document: _Document) -> list[_Element]:
    """In Autoware's maps a lanelet that yields need not refer to the element that says so."""
    names = [*lanelet.members.get("regulatory_element", ()), *document.yields.get(lanelet.id, ())]
    return [document.regulations[n] for n in dict.fromkeys(names) if n in document.regulations]


def _control_kind(
    regulation: _Element, lanelet: _Element, document: _Document
) -> ControlKind | None:
    subtype = regulation.tags.get("subtype")
    signs = (document.ways[n] for n in regulation.members.get("refers", ()) if n in document.ways)
    by_signs = {_SIGNS.get(sign.tags.get("subtype", "")) for sign in signs}
    if subtype == "traffic_light":
        return ControlKind.SIGNAL
    if subtype == "all_way_stop":
        return ControlKind.STOP_SIGN
    yields = subtype == "right_of_way" and lanelet.id in regulation.members.get("yield", ())
    if yields or (subtype == "traffic_sign" and any(by_signs)):
        return ControlKind.STOP_SIGN if ControlKind.STOP_SIGN in by_signs else ControlKind.GIVE_WAY
    return None


def _stop_line(regulation: _Element, lane: Lane, document: _Document) -> Floats:
    """Of several, the nearest."""
    default = _default_line(lane)
    lines = [document.line(way) for way in regulation.members.get("ref_line", ())]
    return min(lines or [default], key=lambda line: np.linalg.norm(line - default[0], axis=1).min())


def _default_line(lane: Lane) -> Floats:
    """Lanelet2 stops at a lanelet's end. Autoware gives its rules to those inside the junction."""
    assert lane.centre_line is not None
    return lane.centre_line[[0, 0] if lane.intersection else [-1, -1]]


def _may_be_crossed(way: _Element) -> bool:
    if "lane_change" in way.tags:
        return way.tags["lane_change"] in ("yes", "true")
    return way.tags.get("subtype") == "dashed"


def _warnings(broken: list[str]) -> list[str]:
    if not broken:
        return []
    more = f" and {len(broken) - _MOST_NAMED} more" if len(broken) > _MOST_NAMED else ""
    names = ", ".join(broken[:_MOST_NAMED]) + more
    return [f"Left out of the map, for a missing bound or point: {names}"]


def _present(root: ElementTree.Element, name: str) -> list[ElementTree.Element]:
    """JOSM keeps what was deleted."""
    return [element for element in root.iterfind(name) if element.get("action") != "delete"]


def _tags(element: ElementTree.Element) -> dict[str, str]:
    return {tag.attrib["k"]: tag.attrib["v"] for tag in element.iterfind("tag")}


def _element(element: ElementTree.Element) -> _Element:
    members: dict[str, list[str]] = {}
    for child in element.iterfind("*[@ref]"):
        members.setdefault(child.get("role", ""), []).append(child.attrib["ref"])
    return _Element(element.get("id", ""), _tags(element), members)


def _places(nodes: list[dict[str, str]], projection: str) -> Floats:
    if all("local_x" in node for node in nodes):
        return read_line([(node["local_x"], node["local_y"]) for node in nodes])
    if not projection:
        raise InputError(NEEDS_PROJECTION)
    degrees = read_line([(node["lon"], node["lat"]) for node in nodes])
    return projector(projection, degrees[0])(degrees)


def _orient(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Lanelets share boundaries, which are therefore stored in either direction."""
    ends = left[[0, -1]]
    apart = [np.linalg.norm(ends - right[order], axis=1).sum() for order in ([0, -1], [-1, 0])]
    right = right if apart[0] <= apart[1] else right[::-1]
    x, y = (np.vstack([left, right[::-1]]) - left[0]).T
    clockwise = x @ np.roll(y, -1) < y @ np.roll(x, -1)
    return (left, right) if clockwise else (left[::-1], right[::-1])

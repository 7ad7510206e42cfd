"""Lays out a seed's town, and has SUMO's netconvert build its junctions, crossings and signals."""

from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.sim.sumo import netconvert
from drivor_ros.world.polylines import with_headings

Place = tuple[int, int]  # column and row; the junctions are at 1 to 3, and streets end at 0 and 4
VERGE = 1.2  # [m] between the lanes and where people walk
_SPEED_LIMIT = 40 / 3.6  # [m/s]
_SHAPES = {
    "no-turnarounds": "true",
    "junctions.corner-detail": 8,
    "junctions.internal-link-detail": 12,
    "default.crossing-width": 3,
}


class _Street(NamedTuple):
    """From one junction to the next, in both directions."""

    ends: tuple[Place, Place]
    lanes: int  # each way
    lane_width: float  # [m]
    median: float  # [m] between the two directions
    priority: int


def build_town(seed: int, folder: Path) -> Path:
    """Returns the SUMO network that it has written into `folder`."""
    random = np.random.default_rng((seed, 0))
    columns, rows = np.cumsum(random.uniform(80, 110, (2, 5)), axis=1)
    places = {
        (column, row): np.array([columns[column], rows[row]]) + random.uniform(-9, 9, 2)
        for column, row in product(range(5), repeat=2)
    }
    streets = _streets(random)
    nodes, edges, crossings = map(ElementTree.Element, ("nodes", "edges", "connections"))
    for street in streets:
        shape = _bent(random, *(places[end] for end in street.ends))
        _add_edge(edges, street, street.ends, shape)
        _add_edge(edges, street, street.ends[::-1], shape[::-1])
    for place, (x, y) in places.items():
        if not (arms := [street.ends for street in streets if place in street.ends]):
            continue
        has_signals = len(arms) > 1 and random.random() < 0.45
        kind = "traffic_light" if has_signals else "priority"
        _add(nodes, "node", id=_name(place), x=x, y=y, type=kind, radius=random.uniform(5, 9))
        for ends in arms if len(arms) > 1 else ():
            if has_signals or random.random() < 0.5:
                both_ways = f"{_name(*ends)} {_name(*ends[::-1])}"
                _add(crossings, "crossing", node=_name(place), edges=both_ways, priority="true")

    options: dict[str, object] = dict(_SHAPES)
    for kind, element in ("node", nodes), ("edge", edges), ("connection", crossings):
        ElementTree.ElementTree(element).write(folder / f"{kind}s.xml")
        options[f"{kind}-files"] = folder / f"{kind}s.xml"
    return netconvert(options, folder)


def _streets(random: np.random.Generator) -> list[_Street]:
    """Three roads each way. Some end at a junction, but no two at the same one."""
    roads = [[(column, row) for row in range(5)] for column in (1, 2, 3)]
    roads += [[(column, row) for column in range(5)] for row in (1, 2, 3)]
    streets: list[_Street] = []
    tees: set[Place] = set()
    for rank, road in zip(random.permutation(len(roads)).tolist(), roads, strict=True):
        lanes, width = int(random.choice([1, 2, 3], p=[0.62, 0.33, 0.05])), random.uniform(3.2, 3.8)
        median = random.uniform(2, 5) if random.random() < 0.15 * lanes else 0.0
        for _ in range(2):
            road.reverse()
            if lanes == 1 and road[-2] not in tees and random.random() < 0.4:
                road.pop()
                tees.add(road[-1])
        priority = rank + len(roads) * (lanes + len(road))
        streets += [_Street(ends, lanes, width, median, priority) for ends in pairwise(road)]
    return streets


def _bent(random: np.random.Generator, start: Floats, end: Floats) -> Floats:
    """(N, 2) straight, or with one bend or an S between straight ends."""
    shares, (dx, dy) = np.linspace(0, 1, 41), end - start
    within = np.clip((shares - 0.15) / 0.7, 0, 1)
    bulge = np.sin(np.pi * within) ** 2
    shapes = [0 * bulge, 0.075 * bulge, 0.075 * bulge * np.cos(np.pi * within)]
    aside = shapes[random.integers(3)] * random.uniform(0.4, 1) * random.choice([-1, 1])
    return start + np.outer(shares, (dx, dy)) + np.outer(aside, (-dy, dx))


def _add_edge(
    edges: ElementTree.Element, street: _Street, ends: tuple[Place, ...], shape: Floats
) -> None:
    shape = to_parent(with_headings(shape), np.array([0, -street.median / 2, 0]))[:, :2]
    edge = _add(
        edges,
        "edge",
        **{"id": _name(*ends), "from": _name(ends[0]), "to": _name(ends[1])},
        shape=" ".join(f"{x:.2f},{y:.2f}" for x, y in shape),
        numLanes=2 + street.lanes,
        disallow="pedestrian",
        width=street.lane_width,
        priority=street.priority,
        speed=_SPEED_LIMIT,
    )
    _add(edge, "lane", index=0, allow="pedestrian", width=2.0)
    _add(edge, "lane", index=1, disallow="all", width=VERGE)


def _add(parent: ElementTree.Element, tag: str, **values: Any) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {name: str(value) for name, value in values.items()})


def _name(*places: Place) -> str:
    return "".join(f"{'ABCDE'[column]}{row}" for column, row in places)

"""A route's centre line: from the car to a goal, or through lanes that are named."""

import math
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from drivor_ros.core.arrays import Floats
from drivor_ros.errors import InputError
from drivor_ros.world.lane_graph import LaneGraph, Link, Match
from drivor_ros.world.polylines import distance_along, distances_of

_ON_A_LANE = 3.0  # [m] from its centre, at most
_ALONG_IT = math.radians(60)  # from its direction, at most
_AS_GOOD = 0.75  # [m] lanes that overlap in a junction fit the car this much alike
_CHANGE_COST = 25.0  # [m] of a detour that is as good as a change of lanes
_SHORTEST_CHANGE, _LONGEST_CHANGE = 10.0, 40.0  # [m]
_WIDEST_STEP = 20.0  # [m] between named lanes, or from them to their goal: a few lanes' width
_JUST_BEHIND = 1.0  # [m] a goal no further behind the car has been reached
_LEAD_IN = 2.0  # [m] of route behind the car


def line_to_goal(graph: LaneGraph, start: Floats, goal: Floats) -> Floats:
    """(N, 2) the shortest way between two poses (3,). An `InputError` says why there is none."""
    target, *_ = _lanes_at(graph, goal, "the goal")
    ways = [_shortest_way(graph, origin, target) for origin in _lanes_at(graph, start, "the car")]
    length, links = min(ways, key=lambda way: way[0])
    if length == math.inf:
        raise InputError(
            f"no lanes lead from the car's{_named(links[0])} to the goal's{_named(target.link)}"
        )
    begin = _along(links[0], start)
    return _centre_line(links, begin - _LEAD_IN, target.along)


def line_through(graph: LaneGraph, ids: Sequence[str], goal: Floats) -> Floats:
    """(N, 2) along these lanes to `goal`. Where one lies beside the end of the last, it changes."""
    if missing := [name for name in ids if name not in graph.by_id]:
        raise InputError(f"the map has no lane {', '.join(missing[:10])}")
    choices = [graph.by_id[name] for name in ids]  # a two-way lane has two directions
    if len(choices) == 1:
        links = [max(choices[0], key=lambda link: math.cos(link.poses[-1, 2] - goal[2]))]
    else:
        links = [min(choices[0], key=lambda link: min(_gap(link, each) for each in choices[1]))]
    for directions in choices[1:]:
        link = min(directions, key=lambda link: _gap(links[-1], link))
        if _gap(links[-1], link) > _WIDEST_STEP:
            raise InputError(f"lane {link.lane.id} does not follow lane {links[-1].lane.id}")
        links.append(link)
    end = _along(links[-1], goal)
    if (apart := math.dist(links[-1].at(end)[:2], goal[:2])) > _WIDEST_STEP:
        raise InputError(f"its goal is {apart:.0f} m from its last lane, {ids[-1]}")
    return _centre_line(links, 0.0, end)


def _lanes_at(graph: LaneGraph, pose: Floats, what: str) -> list[Match]:
    """Those that fit it best, the very best first."""

    if not (near := graph.matches(pose, _ON_A_LANE)):
        raise InputError(f"{what} is not on a lane of the map")
    along = sorted((each for each in near if each.angle <= _ALONG_IT), key=attrgetter("misfit"))
    if not along:
        raise InputError(f"{what} does not point along its lane{_named(near[0].link)}")
    return [match for match in along if match.misfit <= along[0].misfit + _AS_GOOD]


def _shortest_way(graph: LaneGraph, origin: Match, target: Match) -> tuple[float, list[Link]]:
    """Its cost [m], which may be infinite, and its links, with those that it changes from."""
    abreast = _abreast(origin.link)
    if target.link in abreast:
        changes = abreast[target.link]
        room = target.along - _along(target.link, origin.link.at(origin.along))
        if not changes and room >= -_JUST_BEHIND:
            return room, [origin.link]
        if room >= changes * _SHORTEST_CHANGE:
            return room + changes * _CHANGE_COST, [origin.link, target.link]
    # The origin gets a node of its own, so that a way can lead round to a goal behind the car.
    nodes = {link: index for index, link in enumerate(graph.links)}
    first, left = len(nodes), origin.link.length - origin.along
    edges: dict[tuple[int, int], float] = {}
    via: dict[int, Link] = {}  # the link from which the origin's node leads to another
    for link, changes in reversed(abreast.items()):
        if not changes or left >= changes * _SHORTEST_CHANGE:
            for successor in link.successors:
                edges[first, nodes[successor]] = max(left, 1e-3) + changes * _CHANGE_COST
                via[nodes[successor]] = link
    for link, node in nodes.items():
        edges |= {(node, nodes[successor]): link.length for successor in link.successors}
        room = target.along if target.link in link.changes_to else link.length
        # A change that has too little room is the last resort.
        cost = _CHANGE_COST * max(_LONGEST_CHANGE / max(room, 1.0), 1.0)
        edges |= {(node, nodes[other]): cost for other in link.changes_to}
    rows, columns = np.array(list(edges), np.int32).reshape(-1, 2).T
    matrix = coo_array((list(edges.values()), (rows, columns)), (first + 1, first + 1))
    costs, before = dijkstra(matrix, indices=first, return_predecessors=True)
    path = [nodes[target.link]]
    if costs[path[0]] == math.inf:
        return math.inf, [origin.link]
    while before[path[-1]] != first:
        path.append(before[path[-1]])
    beginning = list(dict.fromkeys([origin.link, via[path[-1]]]))
    return costs[path[0]] + target.along, beginning + [graph.links[node] for node in path[::-1]]


def _abreast(link: Link) -> dict[Link, int]:
    """The links that changes of lanes lead to, with how many each takes, the fewest first."""
    changes, waiting = {link: 0}, [link]
    while waiting:
        here = waiting.pop(0)
        for other in here.changes_to:
            if other not in changes:
                changes[other] = changes[here] + 1
                waiting.append(other)
    return changes


def _centre_line(links: list[Link], begin: float, end: float) -> Floats:
    """From `begin` [m] along the first link to `end` along the last."""
    start = links[0].at(begin)
    # Of links that lie abreast, only the last is driven to its end.
    driven = [link for link, after in pairwise(links) if not _lies_abreast(link, after)]
    driven.append(links[-1])
    pieces = [start[None, :2]]
    for index, link in enumerate(driven):
        first = _along(link, start) if index == 0 else 0.0
        last = max(end, first + 1e-2) if index == len(driven) - 1 else link.length
        inner = link.distances[(link.distances > first) & (link.distances < last)]
        points = link.at([first, *inner, last])[:, :2]
        # It eases over from where the line has got to, which is a change of lanes if that is aside.
        shares = np.minimum(distances_of(points) / np.clip(last - first, 1e-3, _LONGEST_CHANGE), 1)
        eased = points + np.outer((1 + np.cos(np.pi * shares)) / 2, pieces[-1][-1] - points[0])
        pieces.append(eased[1:])
    return np.vstack(pieces)


def _lies_abreast(link: Link, other: Link) -> bool:
    return other not in link.successors and other in _abreast(link)


def _gap(link: Link, following: Link) -> float:
    return math.dist(link.poses[-1, :2], following.poses[0, :2])


def _along(link: Link, pose: Floats) -> float:
    return float(distance_along(link.poses[:, :2].copy(), pose[None, :2].copy())[0])


def _named(link: Link) -> str:
    return f" ({link.lane.id:.40})" if link.lane.id else ""

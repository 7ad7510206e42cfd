"""The lanes that cross or join a stretch of the car's way, and the approaches to them."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from drivor_ros.core.arrays import Floats
from drivor_ros.world.lane_graph import LaneGraph, Link
from drivor_ros.world.ways import Way

JUNCTION = 40.0  # [m] past its line, a control still has a say
_TOUCHING = 2.3  # [m] between the centres of two lanes whose cars could touch
_TAIL = 6.0  # [m] past a meeting, the middle of a bus still has its tail in it
_OPPOSED, _STRAIGHT_ON = -0.6, math.radians(45)  # a cosine, and the most that such a lane turns
_APPROACH = 100.0  # [m] of each are watched


class Meeting(NamedTuple):
    """Where another link comes within touch of the way."""

    link: Link
    enter: float  # [m] along that link
    leave: float
    own_enter: float  # [m] along the way
    own_leave: float


class Approaches(NamedTuple):
    """Poses on the lanes that have priority, and how far it is from each to its meeting."""

    poses: Floats  # (N, 3)
    enter: Floats  # (N,) [m] negative within the meeting
    leave: Floats
    own_enter: Floats  # (N,) [m] from the line at which the car waits
    own_leave: Floats


def meetings(graph: LaneGraph, way: Way, start: float) -> list[Meeting]:
    """Within the junction that begins at `start` [m] along the way."""
    own = way.between(start, start + JUNCTION)
    own_distances = np.linspace(start, min(start + JUNCTION, way.distances[-1]), len(own))
    own_links = way.links_until(start + JUNCTION)
    # Lanes that part from the way carry no one towards it.
    parting = {each for link in own_links for p in link.predecessors for each in p.successors}
    own_lanes = {id(link.lane) for link in own_links}
    found = []
    for link in graph.links_near(own[:, :2], _TOUCHING):
        if id(link.lane) in own_lanes or link in parting:
            continue
        touching = cdist(link.poses[:, :2], own[:, :2]) <= _TOUCHING
        theirs, ours = link.distances[touching.any(axis=1)], own_distances[touching.any(axis=0)]
        if len(theirs) and not _only_continues(link, theirs, parting | set(own_links)):
            found.append(Meeting(link, theirs[0], theirs[-1], ours[0], ours[-1]))
    return found


def oncoming(found: list[Meeting], heading: float) -> list[Meeting]:
    """Those that come towards `heading`, if the way cuts across one that goes straight on."""
    opposite = [each for each in found if are_opposed(each.link.poses[0, 2], heading)]
    return opposite if any(abs(each.link.turn) < _STRAIGHT_ON for each in opposite) else []


def are_opposed(heading: float, other: float) -> bool:
    """Whether two arms of a junction face each other. Real junctions are skewed."""
    return math.cos(heading - other) < _OPPOSED


def of_lanes(found: list[Meeting], ids: Collection[str]) -> list[Meeting]:
    """Those on these lanes, or on what they lead into within the junction."""
    return [
        meeting
        for meeting in found
        if any(link.lane.id in ids for link in _upstream(meeting.link, JUNCTION, ()))
    ]


def approaches(found: list[Meeting], way: Way, line: float) -> Approaches:
    """`line` [m] along the way is where the car waits."""
    rows, own_links = [np.empty((0, 7))], way.links_until(line + JUNCTION)
    for meeting in found:
        for link, start in _upstream(meeting.link, _APPROACH, own_links).items():
            enter = meeting.enter - start - link.distances
            leave = enter + meeting.leave - meeting.enter
            own = np.tile((meeting.own_enter - line, meeting.own_leave - line), (len(enter), 1))
            table = np.column_stack([link.poses, enter, leave, own])
            rows.append(table[(leave >= -_TAIL) & (enter <= _APPROACH)])
    table = np.vstack(rows)
    return Approaches(table[:, :3], *table.T[3:])


def _upstream(link: Link, reach: float, without: Collection[Link]) -> dict[Link, float]:
    """It and the links that lead to it, with their starts [m] from its start: 0 or less."""
    starts, waiting = {link: 0.0}, [link]
    while waiting:
        here = waiting.pop(0)
        for earlier in here.predecessors if starts[here] > -reach else ():
            if earlier not in starts and earlier not in without:
                starts[earlier] = starts[here] - earlier.length
                waiting.append(earlier)
    return starts


def _only_continues(link: Link, touching: Floats, ours: set[Link]) -> bool:
    """It begins within touch, and all its traffic comes from the way or from what parts from it."""
    return touching[0] == 0 and bool(link.predecessors) and ours.issuperset(link.predecessors)

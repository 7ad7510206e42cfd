"""Questions about SUMO's lanes, and about the turns that connect them."""

import math
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.world.signals import Aspect

CAR, WALKER = "passenger", "pedestrian"  # SUMO's classes


def turns_of(lane: Any) -> list[Any]:
    """SUMO's connections from a lane, as far as a car may take them."""
    if not lane.allows(CAR):
        return []
    ways = (turn for turn in lane.getOutgoing() if not turn.getTo().isSpecial())
    return [turn for turn in ways if turn.allows(CAR) and turn.getToLane().allows(CAR)]


def neighbours_of(lane: Any) -> list[Any]:
    beside = (each for each in lane.getEdge().getLanes() if each.allows(CAR))
    return [each for each in beside if abs(each.getIndex() - lane.getIndex()) == 1]


def is_a_junction(turn: Any) -> bool:
    """Not just the place where a street bends or widens."""
    return len(turn.getJunction().getNeighboringNodes()) > 2


def signal_of(turn: Any) -> str:
    return f"{turn.getTLSID()}/{turn.getTLLinkIndex()}"


def aspect_of(letter: str) -> Aspect:
    """What SUMO's letter for a signal's state means."""
    return {"r": Aspect.RED, "u": Aspect.RED, "y": Aspect.AMBER}.get(letter, Aspect.GREEN)


def centre_of(lane: Any) -> Floats:
    points = np.array(lane.getShape())
    return points[np.append(True, np.diff(points, axis=0).any(axis=1))]


def end_pose(lane: Any) -> Floats:
    (x0, y0), (x, y) = lane.getShape()[-2:]
    return np.array([x, y, math.atan2(y - y0, x - x0)])


def end_line(lane: Any) -> Floats:
    """(2, 2) across its end, from left to right."""
    x, y, heading = end_pose(lane)
    left = np.array([-math.sin(heading), math.cos(heading)]) * lane.getWidth() / 2
    return np.array([x, y]) + np.array([left, -left])

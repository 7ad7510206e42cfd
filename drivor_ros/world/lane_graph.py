"""The lanes as a directed graph, and which of them a pose lies on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, wrap
from drivor_ros.world.polylines import distances_of, interpolate, resample, with_headings
from drivor_ros.world.road_map import Lane

_SPACING = 1.0  # [m] at most, between a link's poses
_JOINED = 0.5  # [m] between one lane's end and the next one's start
_MOST_POSES = 100_000  # of one link


@dataclass(eq=False)
class Link:
    """A lane in one direction."""

    lane: Lane
    poses: Floats  # (N, 3) along its centre
    distances: Floats  # (N,) [m]
    successors: list["Link"] = field(default_factory=list, repr=False)
    predecessors: list["Link"] = field(default_factory=list, repr=False)
    changes_to: list["Link"] = field(default_factory=list, repr=False)

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def at(self, distances: ArrayLike) -> Floats:
        return interpolate(self.poses, self.distances, distances)

    @property
    def turn(self) -> float:
        """[rad] to the left, from its start to its end."""
        return float(self.poses[-1, 2] - self.poses[0, 2])


class Match(NamedTuple):
    """Where a pose lies on a link."""

    link: Link
    along: float  # [m] from its start
    aside: float  # [m] to the left of its centre
    beyond: float  # [m] before its start or past its end
    angle: float  # [rad] between the two headings, without a sign

    @property
    def misfit(self) -> float:
        """[m] with 2 m for each radian."""
        return abs(self.aside) + self.beyond + 2 * self.angle


class LaneGraph:
    def __init__(self, lanes: Sequence[Lane]) -> None:
        self.links = [link for lane in lanes for link in _links_of(lane)]
        self.by_id: dict[str, list[Link]] = {}
        for link in self.links:
            self.by_id.setdefault(link.lane.id, []).append(link)
        self._poses = np.vstack([np.empty((0, 3)), *(link.poses for link in self.links)])
        self._distances = np.concatenate([[], *(link.distances for link in self.links)])
        counts = [len(link.poses) for link in self.links]
        self._owners = np.repeat(np.arange(len(self.links)), counts)
        self._tree = KDTree(self._poses[:, :2])
        self._connect()

    def matches(self, pose: Floats, reach: float) -> list[Match]:
        """The links whose centre passes within `reach` [m] of `pose` (3,)."""
        near = np.array(self._tree.query_ball_point(pose[:2], reach), np.intp)
        seen = to_local(self._poses[near], pose)
        order = np.argsort(np.hypot(seen[:, 0], seen[:, 1]), kind="stable")
        found: dict[int, Match] = {}
        owners, distances = self._owners[near].tolist(), self._distances[near].tolist()
        for index in order.tolist():
            if owners[index] not in found:
                link, (ahead, aside, angle) = self.links[owners[index]], seen[index].tolist()
                along = distances[index] + ahead
                beyond = max(-along, along - link.length, 0.0)
                found[owners[index]] = Match(link, along, aside, beyond, abs(wrap(angle)))
        return list(found.values())

    def links_near(self, points: Floats, reach: float) -> list[Link]:
        """Those whose centre passes within `reach` [m] of any of `points` (N, 2)."""
        near = [index for each in self._tree.query_ball_point(points, reach) for index in each]
        return [self.links[owner] for owner in np.unique(self._owners[near])]

    def _connect(self) -> None:
        starts = KDTree(np.array([link.poses[0, :2] for link in self.links]).reshape(-1, 2))
        for link in self.links:
            end = link.poses[-1]
            if link.lane.next is None:
                following = [
                    self.links[i] for i in sorted(starts.query_ball_point(end[:2], _JOINED))
                ]
            else:
                following = [each for name in link.lane.next for each in self.by_id.get(name, ())]
            link.successors = [
                each for each in following if each is not link and _agree(end, each.poses[0])
            ]
            for successor in link.successors:
                successor.predecessors.append(link)
            beside = (each for name in link.lane.changes_to for each in self.by_id.get(name, ()))
            link.changes_to = [each for each in beside if _agree(link.poses[0], each.poses[0])]


def _links_of(lane: Lane) -> list[Link]:
    if lane.centre_line is None or (length := distances_of(lane.centre_line)[-1]) < 1e-3:
        return []
    points = resample(lane.centre_line, min(math.ceil(length / _SPACING) + 1, _MOST_POSES))
    directions = [points, points[::-1]] if lane.two_way else [points]
    return [Link(lane, with_headings(each), distances_of(each)) for each in directions]


def _agree(first: Floats, second: Floats) -> bool:
    return math.cos(first[2] - second[2]) > 0

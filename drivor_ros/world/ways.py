"""The lanes that the car will follow from a given one on, if it does not change lanes."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np
from scipy.spatial import KDTree

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import Command
from drivor_ros.world.lane_graph import Link
from drivor_ros.world.polylines import distance_along, distances_of, interpolate, resample

REACH = 300.0  # [m] past the end of the first link: gentle braking from 33 m/s
_LEAD_IN = 30.0  # [m] a lane's stop line may lie before its start
_BRANCH = 30.0  # [m] of a branch are compared with the others
_MOST_LINKS = 500
_TURNS = {Command.LEFT: math.pi / 2, Command.RIGHT: -math.pi / 2}


class Branching:
    """Which branch the car is meant to take: the route's, or else the command's."""

    def __init__(self, route: Floats | None, command: Command) -> None:
        self._route = None if route is None else KDTree(route)
        self._turn = _TURNS.get(command, 0.0)

    def misfit(self, link: Link, along: float = 0.0) -> float:
        """Of `link` from `along` on, and of the best that follows it."""
        return min(map(self._misfit, _branches(link, along, _BRANCH)))

    def _misfit(self, poses: Floats) -> float:
        if self._route is None:
            turn = np.unwrap(poses[:, 2])[-1] - poses[0, 2]
            return float(abs(turn - self._turn))
        return float(self._route.query(poses[::2, :2])[0].mean())


@dataclass(frozen=True)
class Way:
    links: list[Link]

    @classmethod
    def starting_at(cls, link: Link, branching: Branching) -> "Way":
        links, left = [link], REACH
        while left > 0 and (successors := links[-1].successors) and len(links) < _MOST_LINKS:
            links.append(min(successors, key=branching.misfit) if successors[1:] else successors[0])
            left -= links[-1].length
        return cls(links)

    @cached_property
    def poses(self) -> Floats:
        """(N, 3) from a little before the first link on."""
        lead_in = to_parent(self.links[0].poses[0], np.array([-_LEAD_IN, 0, 0]))
        poses = np.vstack([lead_in, *(link.poses for link in self.links)])
        poses[:, 2] = np.unwrap(poses[:, 2])
        return poses

    @cached_property
    def distances(self) -> Floats:
        """(N,) [m] from the first link's start."""
        return distances_of(self.poses) - _LEAD_IN

    @cached_property
    def starts(self) -> Floats:
        """[m] of each link."""
        return self.distances[np.cumsum([1, *(len(link.poses) for link in self.links[:-1])])]

    @cached_property
    def limits(self) -> list[tuple[float, float]]:
        """From where [m] on which speed limit [m/s] holds."""
        each = zip(
            self.starts.tolist(), (link.lane.speed_limit for link in self.links), strict=True
        )
        return [next(alike) for _, alike in groupby(each, key=itemgetter(1))]

    def links_until(self, distance: float) -> list[Link]:
        """Further on, a way may come round a block and so cross itself."""
        return self.links[: max(int(np.searchsorted(self.starts, distance)), 1)]

    def at(self, distances: Floats | float) -> Floats:
        return interpolate(self.poses, self.distances, distances)

    def between(self, start: float, end: float) -> Floats:
        """(N, 3) about 1 m apart."""
        end = max(min(end, self.distances[-1]), start)
        return self.at(np.linspace(start, end, math.ceil(end - start) + 2))

    def meets(self, line: Floats, index: int) -> float:
        """[m] where it comes nearest to `line` (N, 2), at or near the link of this index."""
        start = max(self.starts[index] - _LEAD_IN, -_LEAD_IN)
        near = self.between(start, self.starts[index] + self.links[index].length + _LEAD_IN)
        points = resample(line, 200)
        along = start + distance_along(near[:, :2].copy(), points)
        return float(along[np.linalg.norm(self.at(along)[:, :2] - points, axis=1).argmin()])


def _branches(link: Link, along: float, length: float, depth: int = 6) -> list[Floats]:
    """Poses (N, 3) of each way that leads on from `along` [m] for `length`."""
    first, last = np.searchsorted(link.distances, (along, along + length))
    poses = link.poses[min(first, len(link.poses) - 1) : last + 1]
    left = along + length - link.length
    if left <= 0 or not link.successors or not depth:
        return [poses]
    following = (b for each in link.successors for b in _branches(each, 0.0, left, depth - 1))
    return [np.vstack([poses, branch]) for branch in following]

"""The command that a route implies, by the rule that the network was trained with."""

from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import wrap
from drivor_ros.core.observation import Command
from drivor_ros.errors import InputError
from drivor_ros.world.polylines import interpolate

MAX_POINTS = 500_000
_LOOKAHEAD = 20.0  # [m]
_TURN_OFFSET = 2.0  # [m]
_TURN_LENGTH = 16.0  # [m] about that of a turn at a junction
_TURN_STARTS = np.arange(-10.0, _LOOKAHEAD, 2.0)  # [m] ahead of the car
_TANGENT_REACH = 1.0  # [m] either way: a recorded route is too rough for a single segment's
_SEARCH_BEHIND, _SEARCH_AHEAD = 10.0, 30.0  # [m] from the previous projection
_AS_NEAR = 3.5  # [m] a lane: of two passes so alike, the earlier one is meant


class Route:
    def __init__(self, points: Floats) -> None:
        """`points` is (N, 2). Raises an `InputError` unless they form a line."""
        if not (np.abs(points) < 1e9).all():
            raise InputError("it has a point that is not finite")
        moved = np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-6)
        self.points = points[moved]
        if len(self.points) < 2:
            raise InputError("it has fewer than two distinct points")
        self._axes = self.points.T.copy()  # each in one piece, or every lookup would copy it
        self._steps = np.diff(self.points, axis=0)
        self._lengths = np.linalg.norm(self._steps, axis=1)
        self._along = np.append(0.0, np.cumsum(self._lengths))
        self._progress: float | None = None  # [m] where the car was last

    def restart(self) -> None:
        self._progress = None

    @property
    def distance_left(self) -> float:
        """[m] from where `command` last found the car."""
        return float(self._along[-1] - (self._progress or 0.0))

    def distance_to_the_end(self, position: Floats) -> float:
        """The same, but negative beyond the end."""
        if self.distance_left > _TANGENT_REACH:
            return self.distance_left
        before, end = self._at(self._along[-1] - np.array([_TANGENT_REACH, 0.0]))
        return float((end - position) @ (end - before) / max(np.linalg.norm(end - before), 1e-9))

    def has_been_passed(self, position: Floats) -> bool:
        """The car has followed it to its end, and is beyond that."""
        return self._progress is not None and self.distance_to_the_end(position) < 0

    def command(
        self, position: Floats, heading: float, max_distance: float, least_turn: float = 0.0
    ) -> Command:
        """A bend that is gentler than `least_turn` [degrees in 16 m] counts as straight."""
        self._progress = progress = self._project(position, heading, max_distance)
        reaches = np.array([-_TANGENT_REACH, 0.0, _TANGENT_REACH, _LOOKAHEAD])
        behind, here, ahead, goal = self._at(progress + reaches)  # the ends hold beyond themselves
        (dx, dy), (gx, gy) = ahead - behind, goal - here
        offset = (dx * gy - dy * gx) / max(np.hypot(dx, dy), 1e-9)
        if abs(offset) < _TURN_OFFSET:
            return Command.STRAIGHT
        if least_turn and self._sharpest_turn(progress, np.sign(offset)) < least_turn:
            return Command.STRAIGHT
        return Command.LEFT if offset > 0 else Command.RIGHT

    def _sharpest_turn(self, progress: float, side: float) -> float:
        """[degrees in 16 m] near the car, to the left for a `side` of 1 and the right for -1."""

        def headings(along: Floats) -> Floats:
            middle = np.clip(along, 0.0, self._along[-1])
            dx, dy = (self._at(middle + _TANGENT_REACH) - self._at(middle - _TANGENT_REACH)).T
            return np.asarray(np.arctan2(dy, dx))

        starts = progress + _TURN_STARTS
        turns = wrap(headings(starts + _TURN_LENGTH) - headings(starts))
        return float(np.degrees(side * turns).max())

    def ahead(self, distances: Floats) -> Floats:
        """(N, 2) so far on from where `command` last found the car."""
        return self._at((self._progress or 0.0) + distances)

    def _at(self, along: Floats) -> Floats:
        return interpolate(self._axes.T, self._along, along)

    def _project(self, position: Floats, heading: float, max_distance: float) -> float:
        searches = [slice(0, len(self._steps))]
        if self._progress is not None:
            reach = self._progress - _SEARCH_BEHIND, self._progress + _SEARCH_AHEAD
            first, last = np.searchsorted(self._along, reach)
            searches.insert(0, slice(max(first - 1, 0), min(last, len(self._steps))))
        for search in searches:
            steps, lengths = self._steps[search], self._lengths[search]
            offsets = position - self.points[search]
            shares = np.clip((offsets * steps).sum(axis=1) / lengths**2, 0, 1)
            distances = np.linalg.norm(offsets - shares[:, None] * steps, axis=1)
            alignment = steps @ (np.cos(heading), np.sin(heading)) / lengths
            # A stretch that runs across the car's way is a worse match, one against it none.
            usable = (alignment > -0.2) & (distances <= max_distance)
            costs = np.where(usable, distances + 2 * _AS_NEAR * (1 - alignment), np.inf)
            if usable.any():
                along = self._along[search] + shares * lengths
                start = along[np.argmax(costs <= costs.min() + _AS_NEAR)]
                same_pass = usable & (along >= start) & (along <= start + 4 * max_distance)
                return float(
                    along[np.argmin(np.where(same_pass, distances + 1 - alignment, np.inf))]
                )
        if distances.min() <= max_distance:
            raise InputError("the car points against it")
        raise InputError(f"the car is {distances.min():.0f} m from it (`route.max_distance`)")


class PlacedRoute(NamedTuple):
    """A route at one capture."""

    route: Route
    frame: str
    height: float  # [m] of the car in that frame
    ahead: Floats  # (N, 3) its next few hundred metres, in the car's frame

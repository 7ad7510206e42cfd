"""The route in use: the latest of a path, Autoware's lanes, and a goal on the map."""

from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import is_rotation, planar_pose, transform_poses, xyzw
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import frame_of
from drivor_ros.errors import InputError
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.map_feed import MapFeed
from drivor_ros.world.route import MAX_POINTS, Route
from drivor_ros.world.routing import line_through, line_to_goal


class _Request(NamedTuple):
    """What only the map can turn into a route."""

    frame: str
    goal: tuple[float, float, float]
    lanes: tuple[str, ...] = ()  # their ids; without any, the way is to be found


class Routes:
    def __init__(self, map_feed: MapFeed) -> None:
        self._map = map_feed
        self.route: Route | None = None
        self.frame = ""
        self.problem: Problem | None = None  # then there must be no plan
        self._request: _Request | None = None
        self._is_pending = False

    @property
    def ignored_goal(self) -> Problem | None:
        """Without a map, a goal may well be meant for another node."""
        if self._is_pending and self._request and not self._request.lanes and not self._map.viewer:
            return Problem(Cause.GOAL_IGNORED, "there is no map")
        return None

    def add_route(self, message: Any) -> None:
        if not hasattr(message, "segments"):
            self._add_path(message)
        elif lanes := tuple(str(each.preferred_primitive.id) for each in message.segments):
            request = _Request(frame_of(message), planar_pose(message.goal_pose), lanes)
            if request != self._request:
                self._request, self._is_pending = request, True
        else:
            self._replace(None)

    def add_goal(self, message: Any) -> None:
        x, y, heading = planar_pose(message.pose)
        heading = heading if is_rotation(xyzw(message.pose.orientation)) else np.nan
        request = _Request(frame_of(message), (x, y, heading))
        # The same goal again keeps its route, and is tried again if it had none.
        if request != self._request or self.problem:
            self._request, self._is_pending = request, True

    def update(self, ego: EgoState, stamp: int) -> None:
        """Finds the route for a new goal or new lanes, from where the car is now."""
        request, viewer = self._request, self._map.viewer
        if not self._is_pending or request is None or self.ignored_goal:
            return
        cause = Cause.BAD_ROUTE if request.lanes else Cause.BAD_GOAL
        self.route = None
        if viewer is None:
            self.problem = Problem(cause, "it names lanes, but there is no map")
            return
        try:
            goal = self._on_the_map(request, ego, stamp)
            if request.lanes:
                line = line_through(viewer.graph, request.lanes, goal)
            else:
                line = line_to_goal(viewer.graph, self._map.pose(ego, stamp), goal)
            self.route, self.frame, self.problem = Route(line), self._map.frame(ego), None
        except Refusal as refusal:  # the transform may yet come
            self.problem = Problem(cause, refusal.problem.detail)
            return
        except InputError as error:
            self.problem = Problem(cause, str(error))
        self._is_pending = False

    def _on_the_map(self, request: _Request, ego: EgoState, stamp: int) -> Floats:
        if not (np.abs(request.goal) < 1e9).all():
            raise InputError("the goal's pose is not finite, or has no orientation")
        if not request.frame:
            raise InputError("its frame_id is empty")
        return transform_poses(self._map.to_map(request.frame, ego, stamp), np.array(request.goal))

    def _add_path(self, message: Any) -> None:
        if not message.poses:
            self._replace(None)
            return
        frame = message.header.frame_id or message.poses[0].header.frame_id
        try:
            if len(message.poses) > MAX_POINTS:
                raise InputError(f"it has over {MAX_POINTS:,} points")
            if not frame:
                raise InputError("its frame_id is empty")
            points = [(each.pose.position.x, each.pose.position.y) for each in message.poses]
            route = Route(np.array(points, np.float64))
        except InputError as error:
            self._replace(None, Problem(Cause.BAD_ROUTE, str(error)))
            return
        # Publishing the same route again must not lose the car's place on it.
        is_same = self.route is not None and np.array_equal(self.route.points, route.points)
        self._replace(self.route if is_same else route)
        self.frame = frame

    def _replace(self, route: Route | None, problem: Problem | None = None) -> None:
        self.route, self.problem, self._request, self._is_pending = route, problem, None, False

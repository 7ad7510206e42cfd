"""Where the car is meant to go: a fresh command, else the route, else the default."""

from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.geometry import heading_of, transform
from drivor_ros.core.observation import Command
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.errors import InputError
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.routes import Routes
from drivor_ros.inputs.transforms import MAX_TRANSFORM_AGE, TransformTree
from drivor_ros.settings.schema import Settings
from drivor_ros.world.polylines import with_headings
from drivor_ros.world.route import PlacedRoute
from drivor_ros.world.ways import REACH

_AHEAD = np.arange(0, REACH + 50, 2.0)  # [m]
_MIRRORED = {Command.LEFT: Command.RIGHT, Command.RIGHT: Command.LEFT}


class Guidance(NamedTuple):
    command: Command
    source: str  # command, route or default
    to_the_goal: float | None = None  # [m] along the route; negative once past it
    route: PlacedRoute | None = None


class Intent:
    def __init__(self, settings: Settings, transforms: TransformTree, routes: Routes) -> None:
        self._settings = settings
        self._transforms = transforms
        self._command: tuple[Command, int] | None = None  # with its arrival [ns]
        self._command_refusal: tuple[Problem, int] | None = None
        self._routes = routes

    def add_command(self, message: Any, now: int) -> None:
        try:
            self._command, self._command_refusal = (Command.parse(message.data), now), None
        except InputError as error:
            self._command_refusal = Problem(Cause.BAD_COMMAND, str(error)), now

    def restart(self, now: int) -> None:
        """Time went back."""
        if self._routes.route:
            self._routes.route.restart()
        if self._command and not self._is_fresh(self._command[1], now):
            self._command = None

    def guidance(self, ego: EgoState, stamp: int, now: int) -> Guidance:
        """Raises a `Refusal` for a route that cannot be followed, unless a command is given."""
        self._routes.update(ego, stamp)
        if not (self._command and self._is_fresh(self._command[1], now)):
            return self._by_the_route(ego, stamp)
        try:
            by_the_route = self._by_the_route(ego, stamp)
        except Refusal:  # a command may well lead off the route
            return Guidance(self._command[0], "command")
        return by_the_route._replace(command=self._command[0], source="command")

    def _by_the_route(self, ego: EgoState, stamp: int) -> Guidance:
        if self._routes.problem:
            raise Refusal.of(self._routes.problem)
        route, frame = self._routes.route, self._routes.frame
        if route is None:
            return Guidance(Command(self._settings.default_command), "default")
        to_route = self._transforms.lookup(frame, ego.frame, stamp, MAX_TRANSFORM_AGE)
        if to_route is None:
            detail = f"no recent transform links its frame {frame} to {ego.frame}"
            raise Refusal(Cause.BAD_ROUTE, detail)
        pose, settings = to_route @ ego.pose, self._settings.route
        position = pose[:2, 3]
        try:
            command = route.command(
                position, heading_of(pose), settings.max_distance, settings.least_turn
            )
        except InputError as error:
            # However far it has overshot its goal, the car is to stop, and still be steered.
            if not (settings.stop_at_end and route.has_been_passed(position)):
                raise Refusal(Cause.BAD_ROUTE, str(error)) from None
            command = Command.STRAIGHT
        if to_route[2, 2] < 0:  # seen from below, as in a NED frame
            command = _MIRRORED.get(command, command)
        to_the_goal = route.distance_to_the_end(position) if settings.stop_at_end else None
        # Points past its end repeat, and would have no heading.
        points = route.ahead(_AHEAD[: max(np.searchsorted(_AHEAD, route.distance_left), 2)])
        ahead = with_headings(
            transform(np.linalg.inv(pose), np.insert(points, 2, pose[2, 3], 1))[:, :2]
        )
        return Guidance(command, "route", to_the_goal, PlacedRoute(route, frame, pose[2, 3], ahead))

    def warnings(self, now: int) -> list[Problem]:
        found = [self._routes.ignored_goal] if self._routes.ignored_goal else []
        if self._command_refusal and self._is_fresh(self._command_refusal[1], now):
            found.append(self._command_refusal[0])
        if self._command and self._is_fresh(self._command[1], now):
            return found
        routed = self._routes.route or self._routes.problem
        # With a route to fall back on, letting a command lapse is the normal way to end it.
        if self._command and (not routed or self._is_fresh(self._command[1], now, timeouts=3)):
            age = abs(now - self._command[1]) / SECOND
            found.append(Problem(Cause.COMMAND_EXPIRED, f"'{self._command[0]}', {age:.0f} s old"))
        if not routed:
            found.append(Problem(Cause.NO_INTENT, f"using '{self._settings.default_command}'"))
        return found

    def _is_fresh(self, arrival: int, now: int, timeouts: int = 1) -> bool:
        return 0 <= now - arrival <= timeouts * nanoseconds(self._settings.command.timeout)

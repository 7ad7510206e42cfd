"""Where the car is meant to go: a fresh command, else the route, else the default."""

from typing import Any, NamedTuple

import numpy as np

from drivor_ros.core.geometry import heading_of
from drivor_ros.core.observation import Command
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.errors import InputError
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.transforms import MAX_TRANSFORM_AGE, TransformTree
from drivor_ros.settings.schema import Settings
from drivor_ros.world.route import MAX_POINTS, Route

_MIRRORED = {Command.LEFT: Command.RIGHT, Command.RIGHT: Command.LEFT}


class Guidance(NamedTuple):
    command: Command
    source: str  # command, route or default
    to_the_goal: float | None = None  # [m] along the route; negative once past it


class Intent:
    def __init__(self, settings: Settings, transforms: TransformTree) -> None:
        self._settings = settings
        self._transforms = transforms
        self._command: tuple[Command, int] | None = None  # with its arrival [ns]
        self._command_refusal: tuple[Problem, int] | None = None
        self._route: Route | None = None
        self._route_frame = ""
        self._route_fault = ""

    def add_command(self, message: Any, now: int) -> None:
        try:
            self._command, self._command_refusal = (Command.parse(message.data), now), None
        except InputError as error:
            self._command_refusal = Problem(Cause.BAD_COMMAND, str(error)), now

    def add_route(self, message: Any) -> None:
        previous, self._route, self._route_fault = self._route, None, ""
        if not message.poses:
            return
        self._route_frame = message.header.frame_id or message.poses[0].header.frame_id
        try:
            if len(message.poses) > MAX_POINTS:
                raise InputError(f"it has over {MAX_POINTS:,} points")
            if not self._route_frame:
                raise InputError("its frame_id is empty")
            points = [
                (stamped.pose.position.x, stamped.pose.position.y) for stamped in message.poses
            ]
            route = Route(np.array(points, np.float64))
        except InputError as error:
            self._route_fault = str(error)
            return
        # Publishing the same route again must not lose the car's place on it.
        same = previous is not None and np.array_equal(previous.points, route.points)
        self._route = previous if same else route

    def restart(self, now: int) -> None:
        """Time went back."""
        if self._route:
            self._route.restart()
        if self._command and not self._is_fresh(self._command[1], now):
            self._command = None

    def guidance(self, ego: EgoState, stamp: int, now: int) -> Guidance:
        """Raises a `Refusal` for a route that cannot be followed, unless a command is given."""
        if not (self._command and self._is_fresh(self._command[1], now)):
            return self._by_the_route(ego, stamp)
        try:
            to_the_goal = self._by_the_route(ego, stamp).to_the_goal
        except Refusal:  # a command may well lead off the route
            to_the_goal = None
        return Guidance(self._command[0], "command", to_the_goal)

    def _by_the_route(self, ego: EgoState, stamp: int) -> Guidance:
        if self._route_fault:
            raise Refusal(Cause.BAD_ROUTE, self._route_fault)
        if self._route is None:
            return Guidance(Command(self._settings.default_command), "default")
        to_route = self._transforms.lookup(self._route_frame, ego.frame, stamp, MAX_TRANSFORM_AGE)
        if to_route is None:
            detail = f"no recent transform links its frame {self._route_frame} to {ego.frame}"
            raise Refusal(Cause.BAD_ROUTE, detail)
        pose, settings = to_route @ ego.pose, self._settings.route
        position = pose[:2, 3]
        try:
            command = self._route.command(position, heading_of(pose), settings.max_distance)
        except InputError as error:
            # However far it has overshot its goal, the car is to stop, and still be steered.
            if not (settings.stop_at_end and self._route.has_been_passed(position)):
                raise Refusal(Cause.BAD_ROUTE, str(error)) from None
            command = Command.STRAIGHT
        if to_route[2, 2] < 0:  # seen from below, as in a NED frame
            command = _MIRRORED.get(command, command)
        to_the_goal = self._route.distance_to_the_end(position) if settings.stop_at_end else None
        return Guidance(command, "route", to_the_goal)

    def warnings(self, now: int) -> list[Problem]:
        found = []
        if self._command_refusal and self._is_fresh(self._command_refusal[1], now):
            found.append(self._command_refusal[0])
        if self._command and self._is_fresh(self._command[1], now):
            return found
        routed = self._route or self._route_fault
        # With a route to fall back on, letting a command lapse is the normal way to end it.
        if self._command and (not routed or self._is_fresh(self._command[1], now, timeouts=3)):
            age = abs(now - self._command[1]) / SECOND
            found.append(Problem(Cause.COMMAND_EXPIRED, f"'{self._command[0]}', {age:.0f} s old"))
        if not routed:
            found.append(Problem(Cause.NO_INTENT, f"using '{self._settings.default_command}'"))
        return found

    def _is_fresh(self, arrival: int, now: int, timeouts: int = 1) -> bool:
        return 0 <= now - arrival <= timeouts * nanoseconds(self._settings.command.timeout)

"""The inputs that the rules need: the map, objects, signals, stop lines and Autoware's limit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.external_limit import ExternalLimit
from drivor_ros.inputs.intent import Guidance
from drivor_ros.inputs.map_feed import MapFeed
from drivor_ros.inputs.object_feed import KnownObjects, ObjectFeed
from drivor_ros.inputs.odometry import OdometryHistory
from drivor_ros.inputs.signals import Signals
from drivor_ros.inputs.stop_lines import PlacedLines, StopLines
from drivor_ros.inputs.transforms import TransformTree
from drivor_ros.settings.schema import Settings
from drivor_ros.world.gates import GateKind
from drivor_ros.world.map_view import MapView
from drivor_ros.world.polygons import in_any
from drivor_ros.world.signals import Lamps

SURROUNDING_ROLES = ("map", "objects", "signals", "stop_lines", "speed_limit")


@dataclass(frozen=True)
class WorldState:
    """Those of them that change, at one moment."""

    objects: KnownObjects | None
    signals: Mapping[str, Lamps] | None  # None without a topic
    stop_lines: PlacedLines
    external_limit: float  # [m/s]
    problem: Problem | None  # then no plan may stand

    @property
    def orders(self) -> tuple[int, float]:
        """It changes with what must act at once, without waiting for a frame."""
        return self.stop_lines.version, self.external_limit


class Surroundings:
    def __init__(self, settings: Settings, transforms: TransformTree) -> None:
        self.map = MapFeed(settings, transforms)
        self.map_warnings: list[Problem] = []  # of the latest capture
        self.objects = ObjectFeed(settings, transforms)
        self.signals = Signals()
        self._stop_lines = StopLines(transforms)
        self._limit = ExternalLimit()

    def add(self, role: str, message: Any, odometry: OdometryHistory, arrival: int) -> None:
        if role == "map":
            self.map.add(message)
        elif role == "objects":
            self.objects.add(message, odometry, arrival)
        elif role == "signals":
            self.signals.add(message, arrival)
        elif role == "stop_lines":
            self._stop_lines.add(message)
        else:
            self._limit = ExternalLimit.of(message)

    def state(self, odometry: OdometryHistory, now: int) -> WorldState:
        lines = self._stop_lines.placed(odometry.samples[-1] if odometry.samples else None)
        problems = self.objects.problem(now), self.map.problem, lines.problem, self._limit.problem
        return WorldState(
            objects=self.objects.known,
            signals=self.signals.known(now),
            stop_lines=lines,
            external_limit=self._limit.speed,
            problem=next(filter(None, problems), None),
        )

    def view_of_the_map(self, guidance: Guidance, ego: EgoState, stamp: int) -> MapView | None:
        self.map_warnings = []
        if self.map.viewer is None:
            return None
        try:
            pose = self.map.pose(ego, stamp)
        except Refusal as refusal:
            self.map_warnings = [refusal.problem]
            return None
        # A command that is given wins over the route, at a fork as for the network.
        route = guidance.route if guidance.source == "route" else None
        view = self.map.viewer.view(pose, guidance.command, route)
        self.map_warnings = self._doubts_about(view)
        return view

    def _doubts_about(self, view: MapView) -> list[Problem]:
        doubts = [Problem(Cause.MAP_INCOMPLETE, warning) for warning in view.road_map.warnings]
        x, y, _ = view.pose
        if not in_any(view.drivable, np.array([[x]]), np.array([[y]])).all():
            doubts.append(Problem(Cause.OFF_THE_MAP, "the car is not on its roads"))
        ahead = (each.gate for each in view.gates if each.is_own and each.distance > 0)
        signals = [gate.signal for gate in ahead if gate.kind == GateKind.SIGNAL]
        if signals and not self.signals.has_a_topic:
            doubts.append(Problem(Cause.NO_SIGNALS, f"signal {signals[0]:.40} lies ahead"))
        return doubts

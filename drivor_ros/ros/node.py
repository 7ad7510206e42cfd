"""The `drivor` node: parameters and diagnostics from the start, planning once the network is up."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.status import Status
from drivor_ros.ros.diagnostics import Diagnostics
from drivor_ros.ros.overrides import ros_sources
from drivor_ros.ros.parameters import Parameters
from drivor_ros.settings.file import read_config
from drivor_ros.settings.sources import Source

if TYPE_CHECKING:
    from drivor_ros.network.engine import Engine
    from drivor_ros.ros.loop import PlanningLoop

_WATCH_PERIOD = 0.02  # [s] bounds how late a withdrawal is
_DISCOVERY_PERIOD = 0.2  # [s]


class DrivorNode(Node):
    """Spin it on a single-threaded executor."""

    def __init__(
        self,
        options: Source,
        config: Path | None = None,
        ros_arguments: Sequence[str] = (),
        namespace: str | None = None,
    ) -> None:
        """`options` win over `config`, and ROS's parameters over both."""
        super().__init__(
            "drivor", namespace=namespace, automatically_declare_parameters_from_overrides=True
        )
        from_file = read_config(config, self.get_fully_qualified_name()) if config else []
        sources = [*from_file, options, *ros_sources(self, ros_arguments)]
        # It fires after the request has ended, so that no half-changed weights are published.
        changed = self.create_guard_condition(self._rerank)
        self.parameters = Parameters(self, sources, changed.trigger)
        self._diagnostics = Diagnostics(self)
        self._engine: Engine | None = None
        self._loop: PlanningLoop | None = None
        # Steady, so that both go on while simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_WATCH_PERIOD, self._watch, clock=steady)
        self.create_timer(_DISCOVERY_PERIOD, self._discover, clock=steady)

    def start(self, engine: "Engine") -> None:
        """Begin planning. Any thread may call it."""
        self._engine = engine

    def close(self) -> bool:
        """Withdraw the plan, once spinning has ended. False if the network is still running."""
        return self._loop is None or self._loop.close()

    def _watch(self) -> None:
        if self._loop is None and self._engine:
            from drivor_ros.ros.loop import PlanningLoop  # which imports torch

            self._loop = PlanningLoop(self, self.parameters.settings, self._engine)
            self.get_logger().info(f"Ready: {self._engine.checkpoint.name}, {self._engine}")
        if self._loop:
            self._loop.watch()
            self._diagnostics.update(self._loop.status(), self._loop.details)
        else:
            loading = Problem(Cause.STARTING, f"loading {self.parameters.settings.checkpoint}")
            self._diagnostics.update(Status("planner", "", [loading], {"state": "starting"}), list)

    def _discover(self) -> None:
        if self._loop:
            self._loop.discover()

    def _rerank(self) -> None:
        if self._loop:
            self._loop.change_settings(self.parameters.settings)

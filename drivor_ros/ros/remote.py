"""Talks to a running planning node."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.parameter_client import AsyncParameterClient

from drivor_ros.core.observation import CAMERAS
from drivor_ros.errors import DrivorError
from drivor_ros.settings.schema import Settings

_ANSWER_TIMEOUT = 5.0  # [s]


class RemoteNode:
    def __init__(self, node: Node, name: str, patience: float) -> None:
        """Waits `patience` seconds for the node `name` to appear."""
        self.name = "/" + name.strip("/")
        self.namespace = self.name.rpartition("/")[0]
        self.statuses: dict[str, DiagnosticStatus] = {}  # its latest, by name
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._parameters = AsyncParameterClient(node, self.name)
        if not self.wait(self._parameters.services_are_ready, patience):
            raise DrivorError(
                f"no node {self.name} is running; start it with "
                "`ros2 launch drivor_ros drivor.launch.py use_sim_time:=true`"
            )

    @property
    def cameras(self) -> list[str]:
        """Those that its network uses. Empty until it is ready."""
        return [name for name in CAMERAS if name in self.statuses]

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        """Serve callbacks until `condition` holds. False if it did not in time."""
        deadline = time.monotonic() + timeout
        while not condition():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._executor.spin_once(min(left, 0.05))
        return True

    def pause(self, seconds: float) -> None:
        self.wait(lambda: False, seconds)

    def get(self, names: list[str]) -> dict[str, Any]:
        values = self._call(lambda: self._parameters.get_parameters(names)).values
        return {n: parameter_value_to_python(v) for n, v in zip(names, values, strict=True)}

    def set(self, values: Mapping[str, Any]) -> None:
        parameters = [Parameter(name, value=value) for name, value in values.items()]
        result = self._call(lambda: self._parameters.set_parameters_atomically(parameters)).result
        if not result.successful:
            raise DrivorError(result.reason)

    def settings(self) -> Settings:
        return Settings().updated(self.get(list(Settings().flat())))

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        prefix = f"{self.name.lstrip('/')}: "
        ours = {s.name.removeprefix(prefix): s for s in array.status if s.name.startswith(prefix)}
        self.statuses = ours or self.statuses

    def _call(self, request: Callable[[], Any]) -> Any:
        # A first answer is lost if it overtakes discovery.
        for _ in range(6):
            future = request()
            if self.wait(future.done, _ANSWER_TIMEOUT):
                return future.result()
        raise DrivorError(f"{self.name} does not answer")

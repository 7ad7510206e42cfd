"""Statuses to `/diagnostics` and to the log."""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from drivor_ros.core.problems import Cause, Severity
from drivor_ros.core.status import Status

_PERIOD = 0.5  # [s]
_LOG_AGAIN = 10.0  # [s] before a cause that keeps coming back is logged again


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._published = 0.0
        self._causes: list[Cause] = []
        self._state: object = None
        self._last_seen: dict[tuple[str, Cause], float] = {}

    def update(self, main: Status, details: Callable[[], list[Status]]) -> None:
        """Publishes periodically, and at once when the `main` status changes."""
        causes, now = [problem.cause for problem in main.problems], time.monotonic()
        is_unchanged = causes == self._causes and main.values.get("state") == self._state
        if is_unchanged and now - self._published < _PERIOD:
            return
        self._causes, self._state, self._published = causes, main.values.get("state"), now
        statuses = [main, *details()]
        array = DiagnosticArray(status=[self._convert(status) for status in statuses])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        for status in statuses:
            self._log(status, now, is_main=status is main)

    def _convert(self, status: Status) -> DiagnosticStatus:
        node = self._node.get_fully_qualified_name().lstrip("/")
        return DiagnosticStatus(
            level=bytes([status.severity]),
            name=f"{node}: {status.name}",
            message=status.message,
            hardware_id=node,
            values=[KeyValue(key=key, value=str(value)) for key, value in status.values.items()],
        )

    def _log(self, status: Status, now: float, *, is_main: bool) -> None:
        for problem in status.problems:
            if not is_main and problem.cause in self._causes:
                continue
            key = status.name, problem.cause
            if now - self._last_seen.get(key, -_LOG_AGAIN) >= _LOG_AGAIN:
                # Two lines, since rclpy binds a severity to each calling line.
                if problem.cause.severity == Severity.ERROR:
                    self._node.get_logger().error(str(problem))
                else:
                    self._node.get_logger().warning(str(problem))
            self._last_seen[key] = now

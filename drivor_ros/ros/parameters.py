"""The settings as ROS parameters."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterNotDeclaredException
from rclpy.node import Node
from rclpy.parameter import Parameter

from drivor_ros.errors import SettingsError
from drivor_ros.pipeline.configuration import resolve_settings
from drivor_ros.settings.schema import Settings
from drivor_ros.settings.section import Entry, entries
from drivor_ros.settings.sources import Source, merge
from drivor_ros.settings.styles import CUSTOM


class Parameters:
    def __init__(
        self, node: Node, sources: Sequence[Source], on_change: Callable[[], None]
    ) -> None:
        self.settings = resolve_settings(sources)
        self._on_change = on_change
        self._foreseen: tuple[dict[str, Any], Settings] | None = None  # of the present request
        self._is_declared = node.has_parameter
        self._live = {entry.name for entry in entries(self.settings) if entry.live}
        declare(node, entries(self.settings), sources)
        node.add_pre_set_parameters_callback(self._complete)
        node.add_on_set_parameters_callback(self._validate)
        node.add_post_set_parameters_callback(self._apply)

    def _changes(self, parameters: list[Parameter]) -> dict[str, Any]:
        return {p.name: p.value for p in parameters if p.name in self._live}

    def _complete(self, parameters: list[Parameter]) -> list[Parameter]:
        """Store integers as doubles, and keep the style and the weights in step."""
        self._foreseen = None
        # rclpy's own refusal of an unknown name does not say which.
        if unknown := {p.name: 0 for p in parameters if not self._is_declared(p.name)}:
            try:
                self.settings.updated(unknown)
            except SettingsError as error:
                raise ParameterNotDeclaredException(str(error)) from None
        changes = self._changes(parameters)
        if any(name.startswith("weights.") for name in changes):
            changes.setdefault("style", CUSTOM)
        try:
            after = self.settings.updated(changes)
        except SettingsError:
            return parameters  # `_validate` gives the reason
        before, values = self.settings.flat(), after.flat()
        moved = [name for name in values if name in changes or values[name] != before[name]]
        others = [p for p in parameters if p.name not in self._live]
        self._foreseen = {name: values[name] for name in moved}, after
        return [*others, *(Parameter(name, value=values[name]) for name in moved)]

    def _changed_by(self, parameters: list[Parameter]) -> Settings:
        """rclpy asks three times about each request, and checking all settings takes a while."""
        changes = self._changes(parameters)
        if self._foreseen and self._foreseen[0] == changes:
            return self._foreseen[1]
        return self.settings.updated(changes)

    def _validate(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._changed_by(parameters)
        except SettingsError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameters: list[Parameter]) -> None:
        if self._changes(parameters):
            self.settings = self._changed_by(parameters)
            self._on_change()


def declare(node: Node, settings: Iterable[Entry], sources: Sequence[Source]) -> None:
    """With the values that `sources` gave them, which may also ask for simulated time."""
    for entry in settings:
        if node.has_parameter(entry.name):
            node.undeclare_parameter(entry.name)
        node.declare_parameter(entry.name, entry.value, _describe(entry), ignore_override=True)
    if merge(sources).get("use_sim_time") is True:
        node.set_parameters([Parameter("use_sim_time", value=True)])


def _describe(entry: Entry) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=entry.description + (f" [{entry.unit}]" if entry.unit else ""),
        additional_constraints=", ".join(entry.choices),
        read_only=not entry.live,
        dynamic_typing=entry.live and isinstance(entry.value, float),  # so that 5 may mean 5.0
    )
    if entry.bounds and isinstance(entry.value, float):
        low, high = map(float, entry.bounds)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif entry.bounds:
        low, high = map(int, entry.bounds)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor

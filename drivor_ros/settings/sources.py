"""Combines the sources of settings. A later one wins over an earlier one."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from drivor_ros.errors import SettingsError
from drivor_ros.settings.schema import Settings
from drivor_ros.settings.styles import CUSTOM
from drivor_ros.settings.vehicle_info import VEHICLE_INFO, with_our_names

Source = Mapping[str, Any]  # values by dotted name
FORMAT_VERSION = 1  # of a config; also of one without `config_version`
_NEAR_MISS = 0.8  # how alike two names are
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def merge(sources: Iterable[Source]) -> dict[str, Any]:
    """A style stands for all six weights, so it replaces those of earlier sources."""
    merged: dict[str, Any] = {}
    for source in map(with_our_names, sources):
        style = source.get("style", CUSTOM)
        if style == CUSTOM:
            style = merged.get("style", source.get("style"))
        else:
            merged = {name: v for name, v in merged.items() if not name.startswith("weights.")}
        merged |= source
        if style is not None:
            merged["style"] = style
    return merged


def is_ros_own(name: str) -> bool:
    return name.split(".")[0] in _ROS_OWN


def is_foreign(name: str) -> bool:
    """It is for other nodes: neither a setting, nor in one of our groups, nor a slip for one."""
    ours = Settings().flat()
    groups = {each.split(".")[0] for each in ours} | {"config_version"}
    if name.split(".")[0] in groups or name in VEHICLE_INFO or is_ros_own(name):
        return False
    return not difflib.get_close_matches(name, ours, 1, _NEAR_MISS)


def make_settings(sources: Iterable[Source]) -> Settings:
    """The defaults, then `sources`, in which ROS's own parameters may stand."""
    values = {name: value for name, value in merge(sources).items() if not is_ros_own(name)}
    version = values.pop("config_version", FORMAT_VERSION)
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise SettingsError(
            f"config_version is {version} and this release reads {FORMAT_VERSION}; "
            "upgrade drivor_ros"
        )
    return Settings().updated(values)

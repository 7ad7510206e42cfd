"""The vehicle's size, from the parameters that Autoware gives every node."""

from collections.abc import Mapping
from typing import Any

from drivor_ros.errors import SettingsError

_SUMS = {
    "vehicle.wheelbase": ("wheel_base",),
    "vehicle.front": ("wheel_base", "front_overhang"),
    "vehicle.rear": ("rear_overhang",),
    "vehicle.width": ("wheel_tread", "left_overhang", "right_overhang"),
    "follower.max_steering": ("max_steer_angle",),
}
_UNUSED = ("wheel_radius", "wheel_width", "vehicle_height")
VEHICLE_INFO = {*_UNUSED, *(name for parts in _SUMS.values() for name in parts)}


def with_our_names(source: Mapping[str, Any]) -> dict[str, Any]:
    """Where a source has both Autoware's name and ours, ours wins."""
    derived = {}
    for ours, parts in _SUMS.items():
        if not all(name in source for name in parts):
            continue
        for name in parts:
            if isinstance(source[name], bool) or not isinstance(source[name], int | float):
                raise SettingsError(f"{name} cannot be {source[name]!r:.60}: it must be a number")
        derived[ours] = round(sum(source[name] for name in parts), 6)
    return derived | {name: value for name, value in source.items() if name not in VEHICLE_INFO}

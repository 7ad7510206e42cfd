"""rclpy's message classes by name."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def ros_type(name: str) -> Any:
    package, _, kind = name.rpartition("/")
    return getattr(import_module(package.replace("/", ".")), kind)


@cache
def is_installed(name: str) -> bool:
    try:
        ros_type(name)
    except (ImportError, AttributeError):
        return False
    return True

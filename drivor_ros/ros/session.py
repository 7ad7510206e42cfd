"""Starting and stopping rclpy."""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from drivor_ros.core.files import shipped_config
from drivor_ros.errors import SettingsError

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


def keep_image_buffers() -> None:
    """By default glibc maps each image afresh, and the page faults cost more than the copy."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)


@contextmanager
def ros_session(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Ctrl-C and SIGTERM raise `KeyboardInterrupt`, and leave ROS up for last words."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, _interrupt_once)
    try:
        rclpy.init(args=["drivor", *arguments], signal_handler_options=SignalHandlerOptions.NO)
    except (rclpy_implementation.RCLError, rclpy_implementation.UnknownROSArgsError) as error:
        raise SettingsError(f"ROS refuses its arguments: {error}") from error
    try:
        yield
    finally:
        rclpy.try_shutdown()


@contextmanager
def ros_node(name: str, arguments: Sequence[str] = ()) -> Iterator[Node]:
    """The one node of a command that handles images."""
    keep_image_buffers()
    if not any(name in os.environ for name in _PROFILE_VARIABLES):
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, str(shipped_config("fastdds.xml"))))
    with ros_session(arguments):
        node = Node(name)
        try:
            yield node
        finally:
            node.destroy_node()


def stop_requests() -> threading.Event:
    """From now on Ctrl-C and SIGTERM only set this, and cut no callback short."""
    stop = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stop.set())
    return stop


def stay_on_localhost() -> None:
    """Keep this process and its children away from other computers' topics."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *_PROFILE_VARIABLES:
        os.environ.pop(name, None)


def isolate() -> None:
    """And away from this computer's other nodes."""
    stay_on_localhost()
    os.environ["ROS_DOMAIN_ID"] = str(215 + os.getpid() % 17)  # their ports are not ephemeral


def _interrupt_once(*_: object) -> None:
    # A terminal and `ros2 launch` may each send one, and the second would cut the withdrawal short.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt

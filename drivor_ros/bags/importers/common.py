"""What the importers share."""

import heapq
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS, write_bag
from drivor_ros.core.camera import Camera
from drivor_ros.ros.messages import sensors

FRAME = "map"
Logged = tuple[int, str, Any]  # stamp [ns], role, message


def write_events(path: Path, *streams: Iterable[Logged]) -> None:
    """Each stream is in order of time. Among equal stamps, the earlier stream goes first."""
    with write_bag(path) as write:
        for stamp, role, message in heapq.merge(*streams, key=itemgetter(0)):
            write(DEFAULT_TOPICS[role], stamp, message)


def calibration(rig: dict[str, Camera], stamp: int) -> Iterator[Logged]:
    return ((stamp, *published) for published in sensors.calibration(bag_type, stamp, rig))

"""A bag's messages as the node would receive them: by role, each with the ROS time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from drivor_ros.bags.reader import Bag
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.errors import BagError
from drivor_ros.inputs.channels import ODOMETRY, Channel

_CLOCK = "/clock"


class Event(NamedTuple):
    role: str
    message: Any
    now: int  # [ns]


def find_topics(bag: Bag, channels: Sequence[Channel], namespace: str = "") -> dict[str, str]:
    """Each role's topic in the bag. Raises a `BagError` if a required one is not there."""
    found, missing = {}, []
    for channel in channels:
        topic = channel.find(bag.types, namespace) or channel.find(bag.types)
        if topic and bag.types[topic] in channel.types:
            found[channel.role] = topic
        elif channel.required:
            missing.append(f"{channel.role} ({channel.topic})")
    if missing:
        raise BagError(
            f"{bag.path} lacks {', '.join(missing)}. It has {bag.listing()}. "
            "`drivor doctor` writes a config for other topic names"
        )
    return found


def play(bag: Bag, topics: Mapping[str, str]) -> Iterator[Event]:
    """ROS time is the recorded /clock, or else the time of logging."""
    roles: dict[str, list[str]] = {}
    for role, topic in topics.items():
        roles.setdefault(topic, []).append(role)
    offset = _clock_offset(bag, topics.get(ODOMETRY))
    clock = None
    for topic, time, message in bag.messages([*roles, _CLOCK]):
        if topic == _CLOCK:
            clock = int(message.clock.sec) * SECOND + int(message.clock.nanosec)
        for role in roles.get(topic, ()):
            yield Event(role, message, time + offset if clock is None else clock)


def _clock_offset(bag: Bag, odometry: str | None) -> int:
    """Not zero for a bag that was recorded on another clock than its stamps'."""
    first = next(bag.messages([odometry]), None) if odometry else None
    offset = stamp_of(first.content) - first.time if first else 0
    return offset if abs(offset) > SECOND // 4 else 0

"""A few seconds of a bag or a live graph."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from drivor_ros.bags.playback import play
from drivor_ros.bags.reader import Bag
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.inputs import channels

INPUT_TYPES = {
    *channels.IMAGE_TYPES,
    *channels.TF_TYPES,
    channels.INFO_TYPE,
    channels.ODOMETRY_TYPE,
    channels.ACCELERATION_TYPE,
    channels.ROUTE_TYPE,
    channels.LANELET_ROUTE_TYPE,
    *channels.OBJECT_TYPES,
    *channels.SIGNAL_TYPES,
    *channels.SPEED_LIMIT_TYPES,
}
_MAX_BYTES = 1 << 30  # of images held
_MAX_ODOMETRY = 15_000  # messages of each topic: five minutes at 50 Hz


class Heard(NamedTuple):
    topic: str
    message: Any
    now: int  # [ns]


@dataclass
class Survey:
    types: dict[str, str]  # every topic
    heard: list[Heard] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    suggestions: list[tuple[str, str]] = field(default_factory=list)  # setting, topic
    simulated_time: bool = False
    # Of a bag, by topic: more than was heard, since only a bend shows where the axle is.
    later_odometry: dict[str, list[Any]] = field(default_factory=dict)
    _bytes: int = 0

    @property
    def full(self) -> bool:
        return self._bytes > _MAX_BYTES

    def add(self, topic: str, message: Any, now: int) -> None:
        if not self.full:
            self._bytes += len(getattr(message, "data", ()))
            self.heard.append(Heard(topic, message, now))

    def topics(self, types: Collection[str]) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types)

    def odometry(self, topic: str) -> list[Any]:
        return self.later_odometry.get(topic) or list(self.messages(topic))

    def messages(self, topic: str) -> Iterator[Any]:
        return (heard.message for heard in self.heard if heard.topic == topic)


def is_input(topic: str, kind: str) -> bool:
    if "/drivor/" in topic:  # our own outputs
        return False
    if kind in (channels.COMMAND_TYPE, channels.GOAL_TYPE):  # these types serve many other ends
        return any(word in topic for word in ("command", "map", "goal"))
    return kind in INPUT_TYPES


def survey_bag(bag: Bag, duration: float) -> Survey:
    """`duration` [s] counts from the first image."""
    survey = Survey(bag.types)
    topics = {topic: topic for topic, kind in bag.types.items() if is_input(topic, kind)}
    if odometry := survey.topics([channels.ODOMETRY_TYPE]):
        topics[channels.ODOMETRY] = odometry[0]  # tells `play` which clock the stamps are on
    has_images, end = bool(survey.topics(channels.IMAGE_TYPES)), None
    for topic, message, now in play(bag, topics):
        if topic == channels.ODOMETRY:
            continue
        if end is None and (bag.types[topic] in channels.IMAGE_TYPES or not has_images):
            end = now + nanoseconds(duration)
        if survey.full or (end is not None and now > end):
            break
        survey.add(topic, message, now)
    for topic in odometry:
        messages = islice(bag.messages([topic]), _MAX_ODOMETRY)
        survey.later_odometry[topic] = [message.content for message in messages]
    survey.notes += bag.warnings
    return survey

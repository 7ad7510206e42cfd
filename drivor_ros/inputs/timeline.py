"""Keeps each stream's stamps increasing, and tells a loop in time from a late message."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.core.stamps import SECOND


class Stamped(NamedTuple):
    stream: str
    stamp: int  # [ns]
    payload: Any


@dataclass
class Admission:
    accepted: list[Stamped] = field(default_factory=list)
    rejected: list[Stamped] = field(default_factory=list)  # repeated or late
    went_back: bool = False  # all that came before `accepted` belongs to an abandoned past


class Timeline:
    """A message far behind its stream is held until the next ones show what it was.

    Time has gone back when a second message follows on from it, or when all of `streams` hold one.
    """

    def __init__(self, streams: Iterable[str], far: int) -> None:
        self._streams = set(streams)
        self._far = far
        self._latest: dict[str, int] = {}
        self._held: dict[str, Stamped] = {}

    def offer(self, message: Stamped) -> Admission:
        latest = self._latest.get(message.stream)
        held = self._held.pop(message.stream, None)
        rejected = [held] if held else []
        if latest is None or message.stamp > latest:
            self._latest[message.stream] = message.stamp
            return Admission([message], rejected)
        if latest - message.stamp <= self._far:
            return Admission([], [*rejected, message])
        if held and held.stamp < message.stamp:
            return self._go_back([*self._held.values(), held, message], [])
        self._held[message.stream] = message
        if self._streams <= self._held.keys():
            return self._go_back(list(self._held.values()), rejected)
        return Admission([], rejected)

    def release(self) -> list[Stamped]:
        """Give up on the messages that are held."""
        held, self._held = self._held, {}
        return list(held.values())

    def _go_back(self, accepted: list[Stamped], rejected: list[Stamped]) -> Admission:
        self._held = {}
        self._latest = {message.stream: message.stamp for message in accepted}
        return Admission(accepted, rejected, went_back=True)


def refuse_if_ahead(what: str, stamp: int, now: int, max_future: float) -> None:
    """Raises a `Refusal` for a stamp that lies over `max_future` [s] after ROS time."""
    if (ahead := (stamp - now) / SECOND) > max_future:
        raise Refusal(Cause.FUTURE_STAMP, f"{what} is {ahead:.2f} s ahead of ROS time")

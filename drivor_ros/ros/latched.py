"""Joins a topic's live messages with its latched ones, so that none comes twice or comes back."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

_REMEMBERED = 200  # messages: as many as a subscription queues


class Deliveries:
    """ROS hands a new subscription whatever is latched, however old and whatever came since."""

    def __init__(self, deliver: Callable[[Any, int], None], *, accumulates: bool) -> None:
        """`deliver` takes a message and its age [ns].

        Messages replace each other, unless the topic `accumulates` them, as TF does.
        """
        self._deliver = deliver
        self._accumulates = accumulates
        self._sent: deque[int] = deque(maxlen=_REMEMBERED)  # [ns] on their publishers' wall clocks

    def live(self, message: Any, info: Mapping[str, Any]) -> None:
        self._offer(message, info["source_timestamp"], age=0)

    def latched(self, subscribed: int, message: Any, info: Mapping[str, Any]) -> None:
        """`subscribed` [ns] is when the subscription was made, on the wall clock."""
        sent = info["source_timestamp"]
        if self._accumulates or sent >= max(self._sent, default=0):
            self._offer(message, sent, age=time.time_ns() - sent if 0 < sent < subscribed else 0)

    def _offer(self, message: Any, sent: int, age: int) -> None:
        if sent and sent in self._sent:  # a middleware that does not know gives 0
            return
        self._sent.append(sent)
        self._deliver(message, age)

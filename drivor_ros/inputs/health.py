"""How well one stream is arriving."""

import statistics
from collections import deque

from drivor_ros.core.problems import Problem
from drivor_ros.core.stamps import SECOND

_ENOUGH_INTERVALS = 20


class StreamHealth:
    def __init__(self) -> None:
        self.received = 0
        self.rejected = 0  # repeated, late or refused
        self.stamp: int | None = None  # [ns] the latest accepted
        self.arrival: int | None = None  # [ns] ROS time at which that came
        self.skew: int | None = None  # [ns] from the front frame, in the latest set
        self.problem: Problem | None = None  # with the latest message
        self._intervals: deque[int] = deque(maxlen=50)

    def accept(self, stamp: int, now: int) -> None:
        if self.stamp is not None and stamp > self.stamp:
            self._intervals.append(stamp - self.stamp)
        self.stamp, self.arrival, self.problem = stamp, now, None

    def refuse(self, problem: Problem) -> None:
        self.received += 1
        self.rejected += 1
        self.problem = problem

    @property
    def rate(self) -> float:
        """[Hz] of late, by the stamps."""
        return SECOND * len(self._intervals) / sum(self._intervals) if self._intervals else 0.0

    @property
    def loss(self) -> float:
        """The share of recent messages that is missing, judged by gaps of whole periods."""
        if len(self._intervals) < _ENOUGH_INTERVALS:
            return 0.0
        # The lower quartile is still one period when most frames are lost.
        period = statistics.quantiles(self._intervals)[0]
        # One long gap is an outage, which is reported as such.
        periods = sorted(max(1, int(gap / period + 0.3)) for gap in self._intervals)[:-1]
        return 1 - len(periods) / sum(periods)

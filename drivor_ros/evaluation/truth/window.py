"""Which of a bag's frames to take."""

import math
from dataclasses import dataclass

from drivor_ros.core.stamps import SECOND

_JITTER = 0.02  # [s] a frame that is so early still takes its slot


@dataclass(frozen=True)
class Window:
    """Which front frames to take. Times are seconds from the first."""

    start: float = 0.0
    end: float = math.inf
    rate: float = math.inf  # [Hz] at most

    def slot(self, time: float) -> int | None:
        """Of the frames in one slot, the first is taken. None without a rate."""
        if self.rate == math.inf:
            return None
        return int((time - self.start + _JITTER) * self.rate)

    def share(self, duration: float, frames: int) -> int:
        """About how many it takes of `frames` that span `duration` seconds."""
        span = max(min(self.end, duration) - self.start, 0) + 1e-3
        return round(span * min(self.rate, frames / (duration + 1e-3)))


class FrameCounter:
    """Numbers the frames that fall in a window, by their stamps alone."""

    def __init__(self, window: Window) -> None:
        self.time = 0.0
        self._window = window
        self._elapsed = 0  # [ns]
        self._latest: tuple[int, int] | None = None  # stamp, epoch
        self._slot: int | None = None
        self._count = 0

    def tick(self, stamp: int, epoch: int) -> int | None:
        latest, latest_epoch = self._latest or (stamp, epoch)
        if stamp >= latest or epoch != latest_epoch:
            self._elapsed += max(stamp - latest, 0)
            self.time, self._latest = self._elapsed / SECOND, (stamp, epoch)
        if not self._window.start <= self.time <= self._window.end:
            return None
        if (slot := self._window.slot(self.time)) is not None and slot == self._slot:
            return None
        self._slot = slot
        self._count += 1
        return self._count - 1

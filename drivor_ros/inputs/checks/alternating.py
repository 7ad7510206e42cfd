"""Finds two cameras that take turns on one topic: its picture keeps going back to two views.

Going back to one view is no fault: that is the street, once a truck or a wiper has passed.
"""

from collections import deque
from typing import NamedTuple

from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.checks.glance import Glance

_FRAMES = 8  # to look back over
_NEARER = 2.0  # an older picture is this much nearer than the previous one
# The least distance from the previous picture. Between slow frames, a dashed line can jump back
# and forth by more.
_CUT, _CUT_BETWEEN_SLOW_FRAMES = 0.1, 0.55
_SLOW = SECOND * 22 // 100
_OTHER_VIEW = 0.7  # of the cut: how far apart two views must be
_WITHIN = 2 * SECOND  # both returns
_HOLD = 3 * SECOND // 2


class _Seen(NamedTuple):
    stamp: int  # [ns]
    glance: Glance


class AlternationWatch:
    def __init__(self) -> None:
        self._recent: deque[_Seen] = deque(maxlen=_FRAMES)
        self._returns: deque[_Seen] = deque(maxlen=2)
        self._found: int | None = None  # [ns] when last

    def update(self, glance: Glance, stamp: int) -> bool:
        if cut := self._cut_back(glance, stamp):
            earlier = (each.glance for each in self._returns if stamp - each.stamp <= _WITHIN)
            if any(glance.distance(other) > _OTHER_VIEW * cut for other in earlier):
                self._found = stamp
            self._returns.append(_Seen(stamp, glance))
        self._recent.append(_Seen(stamp, glance))
        return self._found is not None and stamp - self._found <= _HOLD

    def _cut_back(self, glance: Glance, stamp: int) -> float:
        """The distance from the previous picture, if this one goes back to an older view; or 0."""
        if len(self._recent) < 2:
            return 0.0
        *older, previous = self._recent
        cut = glance.distance(previous.glance)
        if cut < (_CUT if stamp - previous.stamp < _SLOW else _CUT_BETWEEN_SLOW_FRAMES):
            return 0.0
        goes_back = any(_NEARER * glance.distance(each.glance) < cut for each in older)
        return cut if goes_back else 0.0

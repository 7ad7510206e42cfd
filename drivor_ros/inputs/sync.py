"""Gives each front frame the nearest frame of every other camera."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.timeline import Stamped

FRONT = "front"
MAX_FRAMES = 32  # kept for each camera
_SHORTEST_PERIOD = SECOND // 60  # assumed until a camera has shown its own


@dataclass(frozen=True)
class FrameSet:
    stamp: int  # [ns] the front frame's
    frames: dict[str, Stamped]


@dataclass(frozen=True)
class Dropped:
    stamp: int
    problem: Problem


class _Camera:
    def __init__(self) -> None:
        self.frames: deque[Stamped] = deque(maxlen=MAX_FRAMES)
        self._intervals: deque[int] = deque(maxlen=8)

    def add(self, frame: Stamped, keep: int) -> None:
        if self.frames:
            self._intervals.append(frame.stamp - self.frames[-1].stamp)
        self.frames.append(frame)
        self.forget_before(frame.stamp - keep)

    def forget_before(self, stamp: int) -> None:
        while len(self.frames) > 1 and self.frames[0].stamp < stamp:
            self.frames.popleft()

    def nearest(self, stamp: int, tolerance: int) -> Stamped | None:
        """None while a nearer frame may still come."""
        if not self.frames:
            return None
        # A frame from just before need not wait for its successor, which would cost a period.
        period = min(self._intervals, default=_SHORTEST_PERIOD)
        if stamp - self.frames[-1].stamp > min(period // 2, tolerance):
            return None
        return min(self.frames, key=lambda frame: abs(frame.stamp - stamp))


class Synchroniser:
    """Each camera's stamps must increase. Promises:

    - Every front frame ends exactly once, in order, as a set or as a drop with its reason.
    - A set holds every camera, each within `tolerance` and the nearest that had arrived.
    - Nothing waits longer than `patience`, and at most `MAX_FRAMES` a camera are kept.
    """

    def __init__(self, cameras: Sequence[str], tolerance: int, patience: int) -> None:
        self._others = {name: _Camera() for name in cameras if name != FRONT}
        self._tolerance = tolerance
        self._patience = patience
        self._pending: deque[Stamped] = deque()
        self._front_stamps: deque[int] = deque(maxlen=2)

    def add(self, frame: Stamped) -> None:
        if frame.stream == FRONT:
            self._pending.append(frame)
            self._front_stamps.append(frame.stamp)
        else:
            self._others[frame.stream].add(frame, self._patience + self._tolerance)

    def resolve(self, known_until: int | None, other: str) -> list[FrameSet | Dropped]:
        """End the frames that can be. Besides cameras they wait for `other`, known up to then."""
        ended: list[FrameSet | Dropped] = []
        while self._pending:
            front = self._pending[0]
            frames = {n: c.nearest(front.stamp, self._tolerance) for n, c in self._others.items()}
            found = {name: frame for name, frame in frames.items() if frame}
            awaited = [name for name in frames if name not in found]
            if known_until is None or known_until < front.stamp:
                awaited.append(other)
            far = [
                f"the nearest {name} frame is {(frame.stamp - front.stamp) / SECOND:+.3f} s "
                "from the front one"
                for name, frame in found.items()
                if abs(frame.stamp - front.stamp) > self._tolerance
            ]
            waited = self._pending[-1].stamp - front.stamp
            if far:
                ended.append(Dropped(front.stamp, Problem(Cause.OUT_OF_STEP, "; ".join(far))))
            elif not awaited:
                ended.append(FrameSet(front.stamp, {FRONT: front, **found}))
            elif waited > self._patience or len(self._pending) > MAX_FRAMES:
                detail = f"nothing from {', '.join(awaited)} came in time for the front frame"
                ended.append(Dropped(front.stamp, Problem(Cause.OUT_OF_STEP, detail)))
            else:
                break
            self._pending.popleft()
            for camera in self._others.values():
                camera.forget_before(front.stamp - self._tolerance)
        return ended

    def likely_next(self) -> list[Stamped]:
        """The frames that the next set will probably hold, as far as they have come."""
        if self._pending:
            likely = [self._pending[0]]
            stamp = self._pending[0].stamp
        elif len(self._front_stamps) == 2:
            before, last = self._front_stamps
            likely, stamp = [], last + (last - before)
        else:
            return []
        for camera in self._others.values():
            frame = camera.nearest(stamp, self._tolerance)
            if frame and abs(frame.stamp - stamp) <= self._tolerance:
                likely.append(frame)
        return likely

    def abandon(self, problem: Problem) -> list[Dropped]:
        """End the frames that still wait."""
        dropped = [Dropped(frame.stamp, problem) for frame in self._pending]
        self._pending.clear()
        return dropped

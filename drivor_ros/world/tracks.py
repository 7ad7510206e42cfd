"""Follows other road users from one message to the next."""

from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import transform
from drivor_ros.core.stamps import SECOND
from drivor_ros.world.motion import DT
from drivor_ros.world.scene import OBJECT_STEPS, STOPPED_SPEED, Objects

_MAX_GAP = 0.65  # [s] between messages, and between sightings of one object
_MAX_SPEED = 35.0  # [m/s] when objects without ids are matched
_SPEED_SPAN = 5  # steps over which a first speed is measured
_X, _Y, _HEADING, _LENGTH, _WIDTH, _STATIC, _SPEED, _TRACK = range(8)


class Sighting(NamedTuple):
    name: Hashable  # empty if the source does not track
    row: tuple[float, ...]  # x, y, heading, length, width, whether static, and speed or NaN


class Tracks:
    """The last few seconds of sightings, in the odometry's frame."""

    def __init__(self) -> None:
        self._messages: deque[tuple[int, Floats]] = deque()  # stamp, rows of _X to _TRACK

    @property
    def latest(self) -> int:
        return self._messages[-1][0] if self._messages else 0

    def add(self, stamp: int, sightings: list[Sighting], to_odometry: Floats) -> None:
        if stamp <= self.latest:
            return
        rows = np.array([(*s.row, hash(s.name) % 2**52) for s in sightings]).reshape(-1, 8)
        named = np.array([bool(sighting.name) for sighting in sightings], bool)
        usable = np.isfinite(rows[:, :_SPEED]).all(axis=1)
        rows, named = rows[usable], named[usable]
        facing = np.column_stack([np.cos(rows[:, _HEADING]), np.sin(rows[:, _HEADING])])
        facing = facing @ to_odometry[:2, :2].T  # which mirrors a frame with z down
        rows[:, :2] = transform(to_odometry, rows[:, :2])[:, :2]
        rows[:, _HEADING] = np.arctan2(facing[:, 1], facing[:, 0])
        if not named.all() or len(set(rows[:, _TRACK])) < len(rows):
            self._associate(stamp, rows)
        self._messages.append((stamp, rows))

    def forget_before(self, stamp: int) -> None:
        while len(self._messages) > 1 and self._messages[1][0] <= stamp:
            self._messages.popleft()

    def objects(self, stamp: int, centre: Floats, reach: float) -> Objects | None:
        """Those that come within `reach` [m]. None unless messages cover the next 5 s."""
        steps = np.arange(OBJECT_STEPS) * DT
        near = [((then - stamp) / SECOND, rows) for then, rows in self._messages]
        near = [(time, rows) for time, rows in near if -_MAX_GAP <= time <= steps[-1] + _MAX_GAP]
        times = np.array([time for time, _ in near])
        if not near or times[0] > DT or times[-1] < steps[-2] or np.diff(times).max() > _MAX_GAP:
            return None
        table = np.vstack([rows for _, rows in near])
        when = np.repeat(times, [len(rows) for _, rows in near])
        close = np.linalg.norm(table[:, :2] - centre, axis=1) < reach
        tracks = np.unique(table[close, _TRACK])
        poses, facts = np.empty((len(tracks), OBJECT_STEPS, 3)), np.empty((len(tracks), 4))
        for index, track in enumerate(tracks):
            own = table[:, _TRACK] == track
            poses[index], facts[index] = _resample(when[own], table[own], steps)
        static = facts[:, 2] > 0
        return Objects(poses, facts[:, :2].copy(), static, static | (facts[:, 3] <= STOPPED_SPEED))

    def _associate(self, stamp: int, rows: Floats) -> None:
        """Give each row the track of the nearest object in the previous message, or a new one."""
        rows[:, _TRACK] = [hash((stamp, index)) % 2**52 for index in range(len(rows))]
        if self._messages:
            then, before = self._messages[-1]
            limit = _MAX_SPEED * (stamp - then) / SECOND
            distances = np.minimum(cdist(rows[:, :2], before[:, :2]), limit)
            new, old = linear_sum_assignment(distances)
            matched = distances[new, old] < limit
            rows[new[matched], _TRACK] = before[old[matched], _TRACK]


def _resample(times: Floats, rows: Floats, steps: Floats) -> tuple[Floats, tuple[float, ...]]:
    """One object's poses at `steps`, and its length, width, staticness and first speed."""
    # A box turned end for end is the same box, and detectors do flip them.
    columns = rows[:, _X], rows[:, _Y], np.unwrap(rows[:, _HEADING], period=np.pi)
    poses = np.column_stack([np.interp(steps, times, column) for column in columns])
    after = np.searchsorted(times, steps)
    earlier, later = times[np.maximum(after - 1, 0)], times[np.minimum(after, len(times) - 1)]
    nearest = np.minimum(np.abs(steps - earlier), np.abs(later - steps))
    bridged = (earlier < later) & (later - earlier <= _MAX_GAP)
    poses[~bridged & (nearest > 0.51 * DT)] = np.nan
    first = min(int(np.searchsorted(times, -DT / 2)), len(times) - 1)
    speed = rows[first, _SPEED]
    if np.isnan(speed):
        last = min(int(np.searchsorted(times, times[first] + _SPEED_SPAN * DT)), len(times) - 1)
        moved = np.linalg.norm(rows[last, :2] - rows[first, :2])
        speed = moved / max(times[last] - times[first], DT)
    return poses, (rows[first, _LENGTH], rows[first, _WIDTH], rows[first, _STATIC], speed)

"""Follows other road users from one message to the next."""

import math
from collections import ChainMap, deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import transform_poses, wrap
from drivor_ros.core.stamps import SECOND
from drivor_ros.world.motion import DT
from drivor_ros.world.prediction import Kind, Prediction, predict
from drivor_ros.world.scene import OBJECT_STEPS, STOPPED_SPEED, Objects

_MAX_GAP = 0.65  # [s] between messages, and between sightings of one object
_MAX_SPEED = 35.0  # [m/s] when objects without ids are matched
_SPEED_SPAN = 5  # steps over which a first speed is measured
_RECENT = 0.65  # [s] of sightings give a velocity that the source does not
_MISSED = 0.25  # [s] an object that a tracker drops for no longer is still there
_X, _Y, _HEADING, _LENGTH, _WIDTH, _KIND, _VX, _VY, _YAW_RATE, _TRACK = range(10)


class Sighting(NamedTuple):
    """One object in a message, in that message's frame."""

    name: str  # empty if the source does not track
    pose: tuple[float, float, float]  # x, y and heading of its centre
    size: tuple[float, float]  # length, width
    kind: Kind
    motion: tuple[float, float, float] = (math.nan,) * 3  # along x and y [m/s], and yaw rate
    paths: tuple[Floats, ...] = ()  # predicted, each (N, 4): time [s], x, y, heading

    @property
    def is_finite(self) -> bool:
        numbers = all(abs(number) < 1e9 for number in (*self.pose, *self.size))
        return numbers and all((np.abs(path) < 1e9).all() for path in self.paths)


class Tracks:
    """The last few seconds of sightings, in the odometry's frame."""

    def __init__(self) -> None:
        self._messages: deque[tuple[int, Floats]] = deque()  # stamp, rows of _X to _TRACK
        self._sightings: deque[dict[float, Sighting]] = deque()  # of each message, by track
        self._to_odometry: Floats = np.eye(4)  # of the latest message

    @property
    def latest(self) -> int:
        return self._messages[-1][0] if self._messages else 0

    def add(self, stamp: int, sightings: list[Sighting], to_odometry: Floats) -> None:
        if stamp <= self.latest:
            return
        sightings = [sighting for sighting in sightings if sighting.is_finite]
        table = [(*s.pose, *s.size, s.kind, *s.motion, hash(s.name) % 2**52) for s in sightings]
        rows = np.array(table, np.float64).reshape(-1, _TRACK + 1)
        rows[:, :3] = transform_poses(to_odometry, rows[:, :3])
        rows[:, _VX : _VY + 1] = rows[:, _VX : _VY + 1] @ to_odometry[:2, :2].T
        rows[:, _YAW_RATE] *= to_odometry[2, 2]
        if not all(s.name for s in sightings) or len(set(rows[:, _TRACK])) < len(rows):
            self._associate(stamp, rows)
        self._messages.append((stamp, rows))
        self._sightings.append(dict(zip(rows[:, _TRACK].tolist(), sightings, strict=True)))
        self._to_odometry = to_odometry

    def prediction(self) -> Prediction:
        """From the latest message on, by what is known until then."""
        recent = [((then - self.latest) / SECOND, rows) for then, rows in self._messages]
        # At least two messages, so that a slow tracker's objects have a velocity too.
        recent = [each for each in recent[:-2] if each[0] >= -_RECENT] + recent[-2:]
        table = np.vstack([rows for _, rows in recent])[::-1]  # the newest first
        times = np.repeat([time for time, _ in recent], [len(rows) for _, rows in recent])[::-1]
        _, newest, owners = np.unique(table[:, _TRACK], return_index=True, return_inverse=True)
        changes = table[:, :3] - table[newest[owners], :3]
        changes[:, 2] = wrap(2 * changes[:, 2]) / 2  # a box turned end for end is the same box
        rows, given = table[newest], table[newest, _VX : _YAW_RATE + 1]
        motions = np.where(np.isfinite(given), given, _slopes(times, changes, owners))
        # Only speeds that the source gives are exact enough to show braking.
        speeds = np.hypot(table[:, _VX], table[:, _VY])
        motions = np.hstack([motions, _slopes(times, speeds[:, None], owners)])
        # In the order of their messages, which unlike a hash is the same in every process.
        kept = [i for i in np.argsort(-newest).tolist() if times[newest[i]] >= -_MISSED]
        rows, motions, ages = rows[kept], motions[kept], -times[newest[kept]]
        latest = ChainMap(*reversed(self._sightings))
        sightings = [latest[track] for track in rows[:, _TRACK].tolist()]
        paths = {
            index: [self._placed(path) for path in sighting.paths]
            for index, sighting in enumerate(sightings)
            if sighting.paths and not ages[index]
        }
        return predict(
            [sighting.name or f"#{index}" for index, sighting in enumerate(sightings)],
            rows[:, :3] + np.nan_to_num(motions[:, :3]) * ages[:, None],
            rows[:, _LENGTH : _WIDTH + 1],
            rows[:, _KIND].astype(np.int64),
            motions,
            paths,
        )

    def _placed(self, path: Floats) -> Floats:
        return np.column_stack([path[:, 0], transform_poses(self._to_odometry, path[:, 1:])])

    def forget_before(self, stamp: int) -> None:
        while len(self._messages) > 1 and self._messages[1][0] <= stamp:
            self._messages.popleft()
            self._sightings.popleft()

    def objects(
        self, stamp: int, centre: Floats, reach: float, *, may_end_early: bool = False
    ) -> Objects | None:
        """Those that come within `reach` [m]. None unless messages cover the next 5 s.

        With `may_end_early`, any messages will do, and the objects exist as far as those tell.
        """
        steps = np.arange(OBJECT_STEPS) * DT
        near = [((then - stamp) / SECOND, rows) for then, rows in self._messages]
        near = [(time, rows) for time, rows in near if -_MAX_GAP <= time <= steps[-1] + _MAX_GAP]
        times = np.array([time for time, _ in near])
        if not near:
            return None
        is_covered = times[0] <= DT and times[-1] >= steps[-2] and np.diff(times).max() <= _MAX_GAP
        if not (is_covered or may_end_early):
            return None
        table = np.vstack([rows for _, rows in near])
        when = np.repeat(times, [len(rows) for _, rows in near])
        close = np.linalg.norm(table[:, :2] - centre, axis=1) < reach
        tracks = np.unique(table[close, _TRACK])
        poses, facts = np.empty((len(tracks), OBJECT_STEPS, 3)), np.empty((len(tracks), 4))
        for index, track in enumerate(tracks):
            own = table[:, _TRACK] == track
            poses[index], facts[index] = _resample(when[own], table[own], steps)
        static = facts[:, 2] == Kind.STATIC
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


def _slopes(times: Floats, values: Floats, owners: NDArray[np.intp]) -> Floats:
    """(owners, K) the least-squares rates of each owner's values (N, K); NaN from one sighting."""
    centred = times - (np.bincount(owners, times) / np.bincount(owners))[owners]
    spreads = np.where(np.bincount(owners) > 1, np.bincount(owners, centred**2), np.nan)
    return np.column_stack([np.bincount(owners, centred * column) / spreads for column in values.T])


def _resample(times: Floats, rows: Floats, steps: Floats) -> tuple[Floats, tuple[float, ...]]:
    """One object's poses at `steps`, and its length, width, kind and first speed."""
    # A box turned end for end is the same box, and detectors do flip them.
    columns = rows[:, _X], rows[:, _Y], np.unwrap(rows[:, _HEADING], period=np.pi)
    poses = np.column_stack([np.interp(steps, times, column) for column in columns])
    after = np.searchsorted(times, steps)
    earlier, later = times[np.maximum(after - 1, 0)], times[np.minimum(after, len(times) - 1)]
    nearest = np.minimum(np.abs(steps - earlier), np.abs(later - steps))
    bridged = (earlier < later) & (later - earlier <= _MAX_GAP)
    poses[~bridged & (nearest > 0.51 * DT)] = np.nan
    first = min(int(np.searchsorted(times, -DT / 2)), len(times) - 1)
    speed = np.hypot(rows[first, _VX], rows[first, _VY])
    if np.isnan(speed):
        last = min(int(np.searchsorted(times, times[first] + _SPEED_SPAN * DT)), len(times) - 1)
        moved = np.linalg.norm(rows[last, :2] - rows[first, :2])
        speed = moved / max(times[last] - times[first], DT)
    return poses, (rows[first, _LENGTH], rows[first, _WIDTH], rows[first, _KIND], speed)

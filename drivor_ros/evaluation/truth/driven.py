"""The path that the rear axle really took, from a first pass over a bag's odometry."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from drivor_ros.bags.playback import Event
from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, transform, xyz
from drivor_ros.core.observation import POSE_INTERVAL, Command
from drivor_ros.core.stamps import SECOND
from drivor_ros.evaluation.scoring.comfort import Ride
from drivor_ros.evaluation.scoring.epdms import PAST_TIMES
from drivor_ros.inputs.channels import ODOMETRY
from drivor_ros.inputs.collector import Collector
from drivor_ros.settings.schema import Settings
from drivor_ros.world.route import Route

_SAMPLED = np.arange(-4, 2) * POSE_INTERVAL  # [s] one more at each end gives the accelerations
_SPACING = 0.5  # [m] of the path as a line
_BEHIND, _AHEAD = 20.0, 150.0  # [m] of a centre line


@dataclass
class Stretch:
    """Odometry without a gap, a jump or a loop in time."""

    first_message: int  # its place among the bag's odometry messages, from 1
    start: int  # [ns]
    samples: "array[float]" = field(default_factory=lambda: array("d"))  # time, x, y, heading

    @cached_property
    def _table(self) -> Floats:
        table = np.array(self.samples).reshape(-1, 4)
        table[:, 3] = np.unwrap(table[:, 3])
        return table

    @cached_property
    def line(self) -> Floats:
        """Rows of time, x, y and heading, far enough apart that noise at rest adds no length."""
        kept = [self._table[0]]
        for row in self._table:
            if np.hypot(*(row[1:3] - kept[-1][1:3])) >= _SPACING:
                kept.append(row)
        return np.array(kept)

    def poses(self, stamp: int, offsets: Floats) -> Floats:
        """(N, 3) at `offsets` [s] from `stamp`; NaN beyond the stretch."""
        times, table = np.round((stamp - self.start) / SECOND + offsets, 9), self._table
        columns = (np.interp(times, table[:, 0], c, np.nan, np.nan) for c in table.T[1:])
        return np.column_stack(list(columns))

    def future(self, stamp: int, offsets: Floats) -> Floats:
        """The same, in the car's frame at `stamp`."""
        poses = self.poses(stamp, np.append(0.0, offsets))
        return to_local(poses[0], poses[1:])

    def past(self, stamp: int) -> Ride | None:
        """At `PAST_TIMES`, from poses at 2 Hz as NAVSIM has them. None near the stretch's ends."""
        poses = self.future(stamp, _SAMPLED)
        if not np.isfinite(poses).all():
            return None
        changes = np.diff(poses[:, :2] @ (1, 1j), 2) / POSE_INTERVAL**2
        headings = poses[1:-1, 2]
        felt = changes * np.exp(-1j * headings)
        samples = felt.real, felt.imag, headings
        return Ride(*(np.interp(PAST_TIMES, _SAMPLED[1:-1], each) for each in samples))

    def around(self, stamp: int) -> Floats:
        """Poses (N, 3) along the way, which runs straight on before its start and past its end."""
        here = int(np.searchsorted(self.line[:, 0], (stamp - self.start) / SECOND))
        reach = slice(max(here - int(_BEHIND / _SPACING), 0), here + int(_AHEAD / _SPACING))
        poses = self.line[reach, 1:]

        def beyond(pose: Floats, distances: Floats) -> Floats:
            return pose + np.outer(distances, (np.cos(pose[2]), np.sin(pose[2]), 0))

        before, after = (
            beyond(poses[0], np.arange(-10, 0, 2.0)),
            beyond(poses[-1], np.arange(2, 60, 2.0)),
        )
        return np.vstack([before, poses, after])

    def command(self, stamp: int, pose: Floats, least_turn: float) -> Command:
        """What a route along the driven path would give."""
        route = Route(self.around(stamp)[:, :2])
        return route.command(pose[:2], pose[2], max_distance=10.0, least_turn=least_turn)


class DrivenPath:
    def __init__(self, events: Iterable[Event], settings: Settings) -> None:
        collector, arm = Collector(settings, ["front"]), -np.array(xyz(settings.odometry.offset))
        self._stretches: list[Stretch] = []
        epoch, previous = -1, None
        for event in events:
            collector.add(*event)
            samples = collector.odometry.samples
            if not samples or samples[-1] is previous:
                continue
            gap = (samples[-1].stamp - previous.stamp) / SECOND if previous else 0
            # A loop is recognised only at its second message.
            new = list(samples) if gap < 0 else [samples[-1]]
            if collector.epoch != epoch or gap > settings.odometry.max_gap:
                self._stretches.append(Stretch(collector.health[ODOMETRY].received, new[0].stamp))
            stretch, epoch, previous = self._stretches[-1], collector.epoch, samples[-1]
            for sample in new:
                x, y, _ = transform(sample.pose, arm)
                stretch.samples.extend(
                    ((sample.stamp - stretch.start) / SECOND, x, y, sample.heading)
                )

    def stretch(self, messages: int, stamp: int) -> Stretch | None:
        """The latest one that holds `stamp`, when that many odometry messages have been read."""
        begun = (s for s in reversed(self._stretches) if s.first_message <= messages)
        return next((s for s in begun if 0 <= (stamp - s.start) / SECOND <= s.samples[-4]), None)

"""Which of the lanes ahead of a frame showed red over its next 4 s."""

from bisect import bisect_right
from collections.abc import Mapping

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.evaluation.scoring.epdms import SignalledLanes
from drivor_ros.planning.trajectory import TIMES
from drivor_ros.world.gates import Gate, GateKind
from drivor_ros.world.map_view import MapView
from drivor_ros.world.polygons import pack
from drivor_ros.world.priority import JUNCTION
from drivor_ros.world.signals import Aspect, Lamps, aspect_for

_HALF_LANE = np.array([0, 1.75, 0])  # [m] to the left
_PAST_THE_LINE = 2.0  # [m] a lane that ends sooner leads up to the junction, not across it


class SignalLog:
    def __init__(self) -> None:
        self._times: list[int] = []
        self._states: list[Mapping[str, Lamps]] = []

    def add(self, now: int, known: Mapping[str, Lamps]) -> None:
        self._times.append(now)
        self._states.append(known)

    def forget_before(self, stamp: int) -> None:
        count = max(bisect_right(self._times, stamp) - 1, 0)
        del self._times[:count], self._states[:count]

    def signalled_lanes(self, view: MapView, stamp: int) -> SignalledLanes:
        gates = [ahead.gate for ahead in view.gates if ahead.gate.kind == GateKind.SIGNAL]
        red = np.full((len(gates), len(TIMES)), np.nan)
        for step, time in enumerate(TIMES.tolist() if gates else ()):
            states = self._at(stamp + nanoseconds(time))
            for row, gate in enumerate(gates):
                if lamps := states.get(gate.signal):
                    red[row, step] = aspect_for(lamps, gate.turn) == Aspect.RED
        return SignalledLanes(pack([[_way_across(gate)] for gate in gates]), red)

    def _at(self, stamp: int) -> Mapping[str, Lamps]:
        index = bisect_right(self._times, stamp) - 1
        return self._states[index] if index >= 0 and stamp - self._times[index] <= SECOND else {}


def _way_across(gate: Gate) -> Floats:
    """The outline (N, 2) of its lane, from its line to where the next lane begins."""
    starts = gate.way.starts[gate.way.starts > gate.distance + _PAST_THE_LINE]
    poses = gate.way.between(gate.distance, min([*starts[:1], gate.distance + JUNCTION]))[::2]
    return np.vstack([to_parent(poses, _HALF_LANE), to_parent(poses, -_HALF_LANE)[::-1]])[:, :2]

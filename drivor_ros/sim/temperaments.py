"""How 64 drivers, from one who holds back to a brisk one, would drive the next 4 s."""

import math
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.core.geometry import to_local
from drivor_ros.core.teachers import LINE_SPACING, Teachers
from drivor_ros.sim.errand import SPACING, Errand
from drivor_ros.world.motion import DT, SPEED
from drivor_ros.world.polylines import interpolate

COUNT, MIDDLING = 64, 32
_STEPS, _PATH_POSES = 40, 110
_SIDES = np.array([0, 0.4, -0.4, 1.0, -1.0])  # of the five lines; to the left is positive
_OFFSETS = 0.6 * _SIDES  # [m] from the expert's
_LINE_NUMBERS = np.resize([0, 1, 2, 3, 4, 1, 2, 0], COUNT)
_LEANINGS = np.column_stack([np.linspace(-0.1, 0.7, COUNT), 0.7 * _SIDES[_LINE_NUMBERS]])
_TIGHTEST = 0.2  # [1/m]
_HARDEST = 5.0  # [m/s²]
_EAGERNESS = 1.2  # [1/s] acceleration for each m/s that is lacking


class _Temperaments(NamedTuple):
    cruise: Floats  # [m/s]
    junction: Floats  # [m/s]
    cornering: Floats  # [m/s²]
    pulling_away: Floats  # [m/s²]
    braking: Floats  # [m/s²]
    reserve: Floats  # [s] of driving are kept in hand before a stop


_ALL = _Temperaments(
    *(
        np.interp(np.arange(COUNT), (0, MIDDLING, COUNT - 1), three)
        for three in [  # of the first, of the expert and of the last
            (7.4, 8.43, 11.0),
            (4.8, 5.27, 7.5),
            (1.95, 2.26, 3.3),
            (1.5, 1.76, 2.8),
            (1.45, 1.66, 2.5),
            (1.15, 1.05, 0.7),
        ]
    )
)


class Drivers:
    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._curvatures = np.gradient(errand.line[:, 2]) / SPACING
        self._top_speeds = _top_speeds(errand, self._curvatures)

    def path(self, state: Floats, along: float, offset: float = 0.0) -> Floats:
        """Poses (N, 3) at each SPACING, from wherever the car is back onto the line."""
        return _steer(self._errand.line, self._curvatures, state, along, offset)

    def plan(self, driver: int, state: Floats, along: float, stop: float) -> Floats:
        """Poses (41, 3) on the map. The rear axle may go `stop` [m] further."""
        path = self.path(state, along, _OFFSETS[_LINE_NUMBERS[driver]])
        distances = _drive(self._top_speeds[driver], _ALL, driver, state[SPEED], along, stop)
        return interpolate(path, SPACING * np.arange(len(path)), distances)

    def teachers(self, state: Floats, along: float, stop: float) -> Teachers:
        lines = np.array([self.path(state, along, offset) for offset in _OFFSETS])
        lines = to_local(state[:3], lines[:, :: round(LINE_SPACING / SPACING)])
        distances = [
            _drive(top_speeds, _ALL, driver, state[SPEED], along, stop)[5::5]
            for driver, top_speeds in enumerate(self._top_speeds)
        ]
        return Teachers(lines.astype("f4"), _LINE_NUMBERS, np.array(distances, "f4"), _LEANINGS)


def _top_speeds(errand: Errand, curvatures: Floats) -> Floats:
    """(64, N) along the line. All slow for each junction: the command tells of a turn too late."""
    bends = np.sqrt(_ALL.cornering[:, None] / np.maximum(np.abs(curvatures), 1e-6))
    speeds = np.minimum(_ALL.cruise[:, None], bends)
    for link in errand.way.links:
        first, last = (errand.along(link.poses[[0, -1], :2]) / SPACING).astype(int)
        if link.lane.intersection:
            within = speeds[:, max(first - 12, 0) : max(last - 8, 0)]
            np.minimum(within, _ALL.junction[:, None], out=within)
        else:
            speeds[:, first:last] = np.minimum(speeds[:, first:last], link.lane.speed_limit)
    lost = 2 * np.outer(_ALL.braking, errand.distances)  # braking starts in time for each limit
    reachable = np.minimum.accumulate((speeds**2 + lost)[:, ::-1], axis=1)[:, ::-1]
    return np.sqrt(reachable - lost)


@compiled
def _steer(line: Floats, curvatures: Floats, state: Floats, along: float, offset: float) -> Floats:
    path, (x, y, heading) = np.empty((_PATH_POSES, 3)), state[:3]
    settling = 2.5 + 0.25 * state[SPEED]  # [m]
    for k in range(_PATH_POSES):
        path[k] = x, y, heading
        near = min(max(round(along / SPACING), 0), len(line) - 2)
        dx, dy = x - line[near, 0], y - line[near, 1]
        cos, sin = math.cos(line[near, 2]), math.sin(line[near, 2])
        aside = min(max(dy * cos - dx * sin - offset, -4.0), 4.0)
        correction = 1.8 * math.sin(heading - line[near, 2]) / settling + aside / settling**2
        turn = SPACING * min(max(curvatures[near + 1] - correction, -_TIGHTEST), _TIGHTEST)
        x += SPACING * math.cos(heading + turn / 2)
        y += SPACING * math.sin(heading + turn / 2)
        heading += turn
        along = (near + 1) * SPACING + dx * cos + dy * sin
    return path


@compiled
def _drive(
    top_speeds: Floats, drivers: _Temperaments, driver: int, speed: float, along: float, stop: float
) -> Floats:
    """(41,) [m] that it has covered at each step."""
    distances, distance = np.empty(_STEPS + 1), 0.0
    for k in range(_STEPS + 1):
        distances[k] = distance
        soon = min(max(int((along + distance + speed) / SPACING), 0), len(top_speeds) - 1)
        room = max(stop - distance - drivers.reserve[driver] * speed, 0.0)
        wanted = min(top_speeds[soon], math.sqrt(2 * drivers.braking[driver] * room), 1.5 * room)
        acceleration = min(_EAGERNESS * (wanted - speed), drivers.pulling_away[driver])
        if room == 0:
            acceleration = min(acceleration, -(speed**2) / (2 * max(stop - distance, 0.01)))
        speed = max(speed + max(acceleration, -_HARDEST) * DT, 0.0)
        distance += speed * DT
    return distances

"""A smooth trajectory through a candidate's eight poses.

It is a cubic spline that leaves the car's pose at its speed, and never overshoots a stop.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.planning.trajectory import AT_REST, TIMES, Trajectory

_KNOTS = POSE_COUNT + 1
_NOISE_AT_REST = 0.25  # [m] a candidate that dithers within it means to stand


def _slope_solver() -> Floats:
    """For the twice differentiable spline whose first slope is given and last piece a parabola.

    SciPy has no such end. Its others bend a steady acceleration, or swing with the last poses.
    """
    system = 4 * np.eye(_KNOTS) + np.eye(_KNOTS, k=1) + np.eye(_KNOTS, k=-1)
    system[0, :2], system[-1, -2:] = (1, 0), (1, 1)
    return np.linalg.inv(system)


_SOLVER = _slope_solver()
# A spline is linear in its knots and slopes, so one matrix samples it, and one each derivative.
_UNIT = CubicHermiteSpline(np.arange(_KNOTS) * POSE_INTERVAL, *np.split(np.eye(2 * _KNOTS), 2))
_VALUES, _RATES, _SECOND_RATES = (_UNIT(TIMES, derivative) for derivative in range(3))


class Splines(NamedTuple):
    """Of N candidates."""

    coefficients: Floats  # (N, 18, 3) the knots, then their slopes

    @classmethod
    def through(cls, candidates: Floats, speed: float) -> "Splines":
        return cls(_coefficients(np.ascontiguousarray(candidates, np.float64), float(speed)))

    def poses(self) -> Floats:
        """(N, 41, 3)"""
        return _VALUES @ self.coefficients

    def rates(self) -> Floats:
        return _RATES @ self.coefficients


def densify(candidate: Floats, speed: float) -> Trajectory:
    spline = Splines.through(candidate[None], speed)
    [poses], [rates] = spline.poses(), spline.rates()
    facing = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    speeds = np.hypot(rates[:, 0], rates[:, 1])
    tangent = np.divide(rates[:, :2], speeds[:, None], out=facing, where=speeds[:, None] > AT_REST)
    accelerations = (_SECOND_RATES @ spline.coefficients[0, :, :2] * tangent).sum(axis=1)
    return Trajectory(TIMES.copy(), poses, speeds, accelerations, rates[:, 2])


@compiled
def _coefficients(candidates: Floats, speed: float) -> Floats:
    coefficients = np.zeros((len(candidates), 2 * _KNOTS, 3))
    chords = np.empty((POSE_COUNT, 3))  # the mean rates between the knots
    for n in range(len(candidates)):
        knots, slopes = coefficients[n, :_KNOTS], coefficients[n, _KNOTS:]
        _fill_without_reversing(knots, candidates[n])
        for axis in range(3):
            for k in range(POSE_COUNT):
                chords[k, axis] = (knots[k + 1, axis] - knots[k, axis]) / POSE_INTERVAL
            first = (speed, 0.0, chords[0, 2])[axis]
            for k in range(_KNOTS):
                slopes[k, axis] = _SOLVER[k, 0] * first + _SOLVER[k, -1] * 2 * chords[-1, axis]
                for j in range(1, POSE_COUNT):
                    slopes[k, axis] += _SOLVER[k, j] * 3 * (chords[j, axis] + chords[j - 1, axis])
        _limit(slopes, chords, 0, 2)
        _limit(slopes, chords, 2, 3)
    return coefficients


@compiled
def _fill_without_reversing(knots: Floats, candidate: Floats) -> None:
    """A pose that is not ahead of the one before it becomes a wait at that one."""
    dithers, furthest = False, 0.0
    for k in range(POSE_COUNT):
        x, y, heading = knots[k, 0], knots[k, 1], knots[k, 2]
        dx, dy = candidate[k, 0] - x, candidate[k, 1] - y
        ahead = dx * math.cos(heading) + dy * math.sin(heading)
        if ahead > 0:
            turns = round((candidate[k, 2] - heading) / math.tau)
            x, y, heading = candidate[k, 0], candidate[k, 1], candidate[k, 2] - turns * math.tau
        elif (candidate[k, 0], candidate[k, 1], candidate[k, 2]) != (x, y, heading):
            dithers = True
        knots[k + 1, 0], knots[k + 1, 1], knots[k + 1, 2] = x, y, heading
        furthest = max(furthest, abs(x), abs(y))
    if dithers and furthest < _NOISE_AT_REST:
        knots[:] = 0.0


@compiled
def _limit(slopes: Floats, chords: Floats, first_axis: int, end_axis: int) -> None:
    """Hyman's filter: within three times the slower neighbouring chord, and never against one."""
    for k in range(_KNOTS):
        scale = 1.0
        for neighbour in max(k - 1, 0), min(k, POSE_COUNT - 1):
            slope_squared = chord_squared = agreement = 0.0
            for axis in range(first_axis, end_axis):
                slope_squared += slopes[k, axis] ** 2
                chord_squared += chords[neighbour, axis] ** 2
                agreement += slopes[k, axis] * chords[neighbour, axis]
            allowed = 3 * math.sqrt(chord_squared / max(slope_squared, 1e-24))
            scale = min(scale, allowed if agreement >= 0 else 0.0)
        for axis in range(first_axis, end_axis):
            slopes[k, axis] *= scale

"""The controller with which NAVSIM follows a candidate before scoring it."""

import math

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.world.motion import DT, HEADING, SPEED, STEERING, X, Y, move

STEPS = 40
_HORIZON = 10  # steps
_STOPPING_SPEED = 0.2  # [m/s]


def _speed_fit() -> Floats:
    """(40, 40): each step's advance to the least-squares speed profile."""
    profile = np.tril(np.full((STEPS, STEPS), DT))  # from an initial speed and 39 accelerations
    profile[:, 0] = 1
    penalty = np.eye(STEPS)[1:-1]
    penalty[-1, -2:] = -1, 1  # as NAVSIM has it: only this last row is a difference
    design = DT * profile
    return profile @ np.linalg.solve(design.T @ design + 1e-4 * penalty.T @ penalty, design.T)


_SPEED_FIT = _speed_fit()
_KNOTS = np.linspace(0, STEPS, POSE_COUNT + 1)
_INTERPOLATION = np.column_stack(
    [np.interp(np.arange(STEPS + 1), _KNOTS, row) for row in np.eye(POSE_COUNT + 1)]
)


def references(candidates: Floats) -> Floats:
    """Candidates (N, 8, 3) to poses (N, 41, 3), from the car's own on."""
    knots = np.concatenate([np.zeros((len(candidates), 1, 3)), candidates], axis=1)
    knots[..., HEADING] = np.unwrap(knots[..., HEADING])
    return _INTERPOLATION @ knots


def follow(poses: Floats, start: Floats, wheelbase: float, steps: int = STEPS) -> Floats:
    """States (N, steps + 1, 6) of a car that follows poses (N, 41, 3) with unwrapped headings."""
    moves, headings = np.diff(poses, axis=1), poses[:, :-1, HEADING]
    advances = moves[..., X] * np.cos(headings) + moves[..., Y] * np.sin(headings)
    return _follow(np.ascontiguousarray(poses), advances @ _SPEED_FIT.T, start, wheelbase, steps)


@compiled
def _follow(poses: Floats, speeds: Floats, start: Floats, wheelbase: float, steps: int) -> Floats:
    states = np.empty((len(poses), steps + 1, 6))
    for n in range(len(poses)):
        curvatures, state = _fit_curvatures(poses[n], speeds[n]), start.copy()
        states[n, 0] = state
        for k in range(steps):
            last = min(k + _HORIZON, STEPS - 1)
            shortfall = speeds[n, last] - state[SPEED]
            if max(speeds[n, last], state[SPEED]) <= _STOPPING_SPEED:
                move(state, 0.5 * shortfall, 0.0, wheelbase)
            else:
                acceleration = 10 / 11 * shortfall
                rate = _steer(state, poses[n, k], acceleration, curvatures[k : last + 1], wheelbase)
                move(state, acceleration, rate, wheelbase)
            states[n, k + 1] = state
    return states


@compiled
def _fit_curvatures(poses: Floats, speeds: Floats) -> Floats:
    """Least squares with a penalty on curvature's rate, by Thomas's tridiagonal algorithm."""
    coupling = 1e-2 / DT**2
    diagonal = (speeds * DT) ** 2 + 2 * coupling
    diagonal[0] += 1e-10 - coupling
    diagonal[-1] -= coupling
    solution = speeds * DT * (poses[1:, HEADING] - poses[:-1, HEADING])
    for k in range(1, STEPS):
        share = coupling / diagonal[k - 1]
        diagonal[k] -= share * coupling
        solution[k] += share * solution[k - 1]
    solution[-1] /= diagonal[-1]
    for k in range(STEPS - 2, -1, -1):
        solution[k] = (solution[k] + coupling * solution[k + 1]) / diagonal[k]
    return solution


@compiled
def _steer(
    state: Floats, pose: Floats, acceleration: float, curvatures: Floats, wheelbase: float
) -> float:
    """The constant steering rate u that minimises e² + 10 h² + u² at the horizon."""
    cos, sin = math.cos(pose[HEADING]), math.sin(pose[HEADING])
    # Each error is its value without steering, plus u times its gain.
    offset, offset_gain = cos * (state[Y] - pose[Y]) - sin * (state[X] - pose[X]), 0.0
    angle, angle_gain = _wrap(state[HEADING] - pose[HEADING]), 0.0
    for j in range(_HORIZON):
        distance = (state[SPEED] + j * DT * acceleration) * DT
        offset += distance * angle
        offset_gain += distance * angle_gain
        angle += distance * (state[STEERING] / wheelbase - curvatures[min(j, len(curvatures) - 1)])
        angle_gain += distance * j * DT / wheelbase
    weighted = offset_gain * offset + 10 * angle_gain * _wrap(angle)
    return -weighted / (offset_gain**2 + 10 * angle_gain**2 + 1)


@compiled
def _wrap(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi

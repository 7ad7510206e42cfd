"""Vetoes the candidates that no car could drive."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.core.geometry import wrap
from drivor_ros.core.observation import POSE_INTERVAL
from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Ranking, Verdict, Veto
from drivor_ros.planning.trajectory import SPEED_INTERVALS
from drivor_ros.settings.schema import Settings

_HEADING_NOISE = 0.1  # [rad] allowed in each step, even at rest


def guard(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    poses, limits = ranking.candidates, settings.guard
    steps = np.diff(poses, axis=1, prepend=0.0)  # (N, 8, 3), from the car's own pose on
    turns = wrap(steps[..., 2])
    headings = poses[..., 2] - turns / 2  # halfway through each step
    cos, sin = np.cos(headings), np.sin(headings)
    forward = (steps[..., 0] * cos + steps[..., 1] * sin) / POSE_INTERVAL
    sideways = (steps[..., 1] * cos - steps[..., 0] * sin) / POSE_INTERVAL
    accelerations = np.diff(forward, axis=1, prepend=context.speed) / SPEED_INTERVALS
    along = np.cumsum(forward, axis=1) * POSE_INTERVAL
    backed = np.maximum.accumulate(np.maximum(along, 0), axis=1) - along  # [m]
    tightest = np.abs(forward) * POSE_INTERVAL / limits.min_turn_radius + _HEADING_NOISE
    checks = {
        "too fast": forward > limits.max_speed,
        "reverses": (forward < -limits.max_reverse_speed) | (backed > limits.max_reverse_distance),
        "changes speed too hard": np.abs(accelerations) > limits.max_acceleration,
        "slides sideways": np.abs(sideways) > limits.max_sideways_speed + 0.1 * np.abs(forward),
        "turns too tightly": np.abs(turns) > tightest,
        "corners too hard": np.abs(forward * turns) / POSE_INTERVAL
        > limits.max_lateral_acceleration,
    }
    for reason, failed in checks.items():
        if failed.any():
            yield Veto(reason, failed.any(axis=1))

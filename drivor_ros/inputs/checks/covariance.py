"""Whether odometry says of itself that it is lost."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from drivor_ros.core.problems import Cause, Refusal


class Variances(NamedTuple):
    """Only these count: drivers mark the axes that they leave out, such as z, with huge ones."""

    position: float  # [m²]
    heading: float  # [rad²]
    speed: float  # [m²/s²]


# Wheel odometry often gives its heading 1,000 to say that a filter should prefer the gyro.
_LIMITS = Variances(position=81.0, heading=5000.0, speed=25.0)
_SMOOTH = 1.5  # at most this factor in a second


def read_variances(message: Any) -> Variances:
    """0 and -1, which mean unknown, pass as small."""
    pose, twist = message.pose.covariance, message.twist.covariance
    return Variances(float(pose[0] + pose[7]) / 2, float(pose[35]), float(twist[0]))


def check_covariance(recent: Sequence[Variances], frame: str, *, uses_twist: bool) -> None:
    """`recent` ends with the capture's. Raises a `Refusal`."""
    for index, name in enumerate(Variances._fields):
        latest = recent[-1][index]
        if latest <= _LIMITS[index] or (name == "speed" and not uses_twist):
            continue
        if name != "speed" and _is_dead_reckoning([each[index] for each in recent], frame):
            continue
        raise Refusal(Cause.LOCALISATION_LOST, f"the variance of its {name} is {latest:g}")


def _is_dead_reckoning(variances: Sequence[float], frame: str) -> bool:
    """In an odom frame the variance grows without end, a little in each step, and does no harm."""
    if "odom" not in frame.lower() or not all(map(math.isfinite, variances)):
        return False
    return min(variances) < max(variances) < _SMOOTH * min(variances)

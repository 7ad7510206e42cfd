"""How fast the odometry's point moves and turns: by its checked twist, or by its poses."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import wrap
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.odometry import OdometrySample
from drivor_ros.settings.groups import OdometrySettings

_MAX_YAW_RATE_ERROR = 0.1  # [rad/s]
_HEADING_NOISE = 0.02  # [rad]
_MOVING = 0.5  # [m/s]
_POSE_WINDOW = 0.8  # [s] shorter is noisier, and longer is later
_LEAST_FOR_A_CURVE = 0.35  # [s] of poses; with less, their acceleration would be mostly noise
_MAX_ROUGHNESS = 0.3  # [m] of poses about their smooth curve


class OdometryWindow(NamedTuple):
    times: Floats  # (N,) [s] from the capture time
    poses: Floats  # (N, 4, 4)
    headings: Floats  # (N,)
    linear: Floats  # (N, 3)
    angular: Floats  # (N, 3)

    @classmethod
    def of(cls, samples: Sequence[OdometrySample], stamp: int) -> Self:
        return cls(
            times=np.array([(sample.stamp - stamp) / SECOND for sample in samples]),
            poses=np.array([sample.pose for sample in samples]),
            headings=np.array([sample.heading for sample in samples]),
            linear=np.array([sample.linear for sample in samples]),
            angular=np.array([sample.angular for sample in samples]),
        )

    def body_steps(self) -> Floats:
        """(N - 1, 3) [m] each step in position, in the body frame halfway through it."""
        rotations = (self.poses[1:, :3, :3] + self.poses[:-1, :3, :3]) / 2
        return np.einsum("nij,ni->nj", rotations, np.diff(self.poses[:, :3, 3], axis=0))


class Rates(NamedTuple):
    """At the capture time, each (3,) in the body frame."""

    linear: Floats  # [m/s]
    angular: Floats  # [rad/s]
    linear_change: Floats  # [m/s²]
    angular_change: Floats  # [rad/s²]


def rates_by_the_twist(
    window: OdometryWindow, recent: OdometryWindow, settings: OdometrySettings
) -> Rates:
    """Checked over `window`; the changes are the slopes over `recent`. Raises a `Refusal`."""
    # Many drivers leave the angular twist at 0. The poses then tell how the car turns.
    turns = bool(window.angular[:, 2].any())
    _check_twist(window, settings, turns=turns)
    linear, linear_change = _now(window.times, window.linear), _slope(recent.times, recent.linear)
    if not turns:
        angular, angular_change = _turning_by_the_poses(window)
        return Rates(linear, angular, linear_change, angular_change)
    angular_change = _slope(recent.times, recent.angular)
    return Rates(linear, _now(window.times, window.angular), linear_change, angular_change)


def rates_by_the_poses(window: OdometryWindow) -> Rates:
    """Raises a `Refusal` if they are too rough."""
    travelled = np.cumsum(np.vstack([np.zeros(3), window.body_steps()]), axis=0)
    linear, linear_change, roughness = _fit_curve(window.times, travelled)
    if roughness > _MAX_ROUGHNESS:
        detail = f"its poses stray by {roughness:.1f} m, too much to tell the speed from"
        raise Refusal(Cause.BAD_ODOMETRY, detail)
    angular, angular_change = _turning_by_the_poses(window)
    return Rates(linear, angular, linear_change, angular_change)


def _turning_by_the_poses(window: OdometryWindow) -> tuple[Floats, Floats]:
    about_z = np.outer(np.unwrap(window.headings) - window.headings[0], (0, 0, 1))
    angular, angular_change, _ = _fit_curve(window.times, about_z)
    return angular, angular_change


def _fit_curve(times: Floats, values: Floats) -> tuple[Floats, Floats, float]:
    """The first and second derivatives of `values` (N, 3) at time 0, and the largest residual."""
    first = min(int(np.searchsorted(times, -_POSE_WINDOW)), len(times) - 2)
    times, values = times[first:], values[first:]
    is_curved = len(times) > 3 and times[-1] - times[0] >= _LEAST_FOR_A_CURVE
    terms = np.vander(times, 3 if is_curved else 2, increasing=True)
    coefficients = np.linalg.lstsq(terms, values, rcond=None)[0]
    roughness = float(np.abs(terms @ coefficients - values)[:, :2].max())
    return coefficients[1], 2 * coefficients[2] if is_curved else np.zeros(3), roughness


def _now(times: Floats, values: Floats) -> Floats:
    return np.array([np.interp(0.0, times, column) for column in values.T])


def _slope(times: Floats, values: Floats) -> Floats:
    """Of the least-squares line through each column."""
    centred = times - times.mean()
    return np.asarray(centred @ (values - values.mean(axis=0)) / (centred @ centred))


def _check_twist(window: OdometryWindow, settings: OdometrySettings, *, turns: bool) -> None:
    """Against the poses; its yaw rate only if it says that it `turns`."""
    steps = np.diff(window.times)
    # Nothing is known of the twist within a gap.
    known = steps <= max(settings.max_gap, steps.min())
    duration = steps[known].sum()

    def mean(values: Floats) -> Floats:
        return np.asarray(steps[known] @ (values[1:] + values[:-1])[known] / 2 / duration)

    rotations = window.poses[:, :3, :3]
    by_poses = np.diff(window.poses[:, :2, 3], axis=0)[known].sum(axis=0) / duration
    in_world = np.einsum("nij,nj->ni", rotations, window.linear)
    if settings.twist_frame == "body":
        other_frame, otherwise = "world", window.linear
    else:
        other_frame, otherwise = "body", np.einsum("nij,nj->ni", rotations, in_world)
    error, other_error = (np.linalg.norm(mean(v)[:2] - by_poses) for v in (in_world, otherwise))
    speed = np.linalg.norm(by_poses)
    if speed > _MOVING and not window.linear.any():
        raise Refusal(Cause.NO_TWIST, f"it is 0, while the poses move at {speed:.1f} m/s")
    if error > settings.max_twist_error / 2 and other_error < error / 4:
        raise Refusal(Cause.TWIST_FRAME, f"it fits the poses only in the {other_frame} frame")
    if error > settings.max_twist_error + 0.1 * speed:
        raise Refusal(Cause.TWIST_MISMATCH, f"by {error:.1f} m/s, at {speed:.1f} m/s by the poses")
    if not turns:
        return
    turning = wrap(np.diff(window.headings))[known].sum() / duration
    claimed = float(mean(window.angular)[2])
    allowed = _MAX_YAW_RATE_ERROR * settings.max_twist_error + _HEADING_NOISE / duration
    if abs(claimed - turning) > allowed + 0.2 * abs(turning):
        detail = f"it turns at {claimed:.2f} rad/s and the poses at {turning:.2f}"
        raise Refusal(Cause.TWIST_MISMATCH, detail)

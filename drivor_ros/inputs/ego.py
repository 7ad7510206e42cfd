"""The car's state at the capture time, at the rear axle."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import rigid, wrap, xyz
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.inputs.odometry import OdometryHistory, OdometrySample
from drivor_ros.settings.schema import OdometrySettings, Settings

LEAST_HISTORY = nanoseconds(0.08)  # with less, neither twist nor acceleration can be judged
MAX_ACCELERATION = 20.0  # [m/s²] no tyre gives more
_CHECK_WINDOW = SECOND
_MAX_YAW_RATE_ERROR = 0.1  # [rad/s]
_HEADING_NOISE = 0.02  # [rad]


@dataclass(frozen=True)
class EgoState:
    frame: str
    child_frame: str
    pose: Floats  # (4, 4) rear axle to `frame`
    velocity: tuple[float, float]  # [m/s]
    acceleration: tuple[float, float]  # [m/s²]
    yaw_rate: float  # [rad/s]
    segment: int  # of the odometry


class _Window(NamedTuple):
    times: Floats  # (N,) [s] from the capture time
    poses: Floats  # (N, 4, 4)
    headings: Floats  # (N,)
    linear: Floats  # (N, 3)
    angular: Floats  # (N, 3)


def ego_state(
    history: OdometryHistory, stamp: int, settings: Settings, measured: Floats | None = None
) -> EgoState:
    """`measured` is the acceleration (3,) of the odometry's point, if a topic gives it.

    Samples after those that the frame waited for are left out, so that the result does not
    depend on the order in which topics arrived.
    """
    bracket = history.covering(stamp, stamp)
    before, after = bracket[0], bracket[-1]
    _check_bracket(before, after, stamp, settings.odometry)
    end = max(stamp, history.samples[0].stamp + LEAST_HISTORY)
    samples = history.covering(stamp - _CHECK_WINDOW, end)
    continuous = [sample for sample in samples if sample.segment == after.segment]
    if continuous[-1].stamp - continuous[0].stamp < LEAST_HISTORY:
        raise Refusal(Cause.LOCALISATION_JUMP, "just before this frame")
    _check_twist(_window(continuous, stamp), settings.odometry)

    share = (stamp - before.stamp) / max(after.stamp - before.stamp, 1)
    linear = before.linear + share * (after.linear - before.linear)
    angular = before.angular + share * (after.angular - before.angular)
    start = end - nanoseconds(settings.acceleration.window)
    recent = _window(history.covering(start, end), stamp)
    linear_rate, angular_rate = (_slope(recent.times, v) for v in (recent.linear, recent.angular))
    # The body frame turns, which adds the centripetal part.
    acceleration = linear_rate + np.cross(angular, linear) if measured is None else measured

    arm = -np.array(xyz(settings.odometry.offset))  # from the odometry's point to the axle
    velocity = linear + np.cross(angular, arm)
    acceleration = (
        acceleration + np.cross(angular_rate, arm) + np.cross(angular, np.cross(angular, arm))
    )
    if abs(velocity[1]) > settings.odometry.max_twist_error + 0.3 * abs(velocity[0]):
        raise Refusal(Cause.TWIST_MISMATCH, f"the axle would slide at {velocity[1]:.1f} m/s")
    if (magnitude := np.hypot(*acceleration[:2])) > MAX_ACCELERATION:
        raise Refusal(Cause.BAD_ODOMETRY, f"its twist changes by {magnitude:.0f} m/s²")
    return EgoState(
        after.frame,
        after.child_frame,
        _interpolate(before.pose, after.pose, share) @ rigid(np.eye(3), arm),
        (float(velocity[0]), float(velocity[1])),
        (float(acceleration[0]), float(acceleration[1])),
        float(angular[2]),
        after.segment,
    )


def _check_bracket(
    before: OdometrySample, after: OdometrySample, stamp: int, settings: OdometrySettings
) -> None:
    if before.stamp > stamp:
        raise Refusal(
            Cause.ODOMETRY_GAP, f"it begins {(before.stamp - stamp) / SECOND:.3f} s later"
        )
    if (gap := (after.stamp - before.stamp) / SECOND) > settings.max_gap:
        raise Refusal(Cause.ODOMETRY_GAP, f"it has a gap of {gap:.2f} s")
    if before.segment != after.segment:
        raise Refusal(Cause.LOCALISATION_JUMP, "while this frame was taken")


def _window(samples: list[OdometrySample], stamp: int) -> _Window:
    columns = zip(
        *(((s.stamp - stamp) / SECOND, s.pose, s.heading, s.linear, s.angular) for s in samples),
        strict=True,
    )
    return _Window(*map(np.array, columns))


def _check_twist(window: _Window, settings: OdometrySettings) -> None:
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
    if error > settings.max_twist_error / 2 and other_error < error / 4:
        raise Refusal(Cause.TWIST_FRAME, f"it fits the poses only in the {other_frame} frame")
    if error > settings.max_twist_error + 0.1 * speed:
        raise Refusal(Cause.TWIST_MISMATCH, f"by {error:.1f} m/s, at {speed:.1f} m/s by the poses")
    turning = wrap(np.diff(window.headings))[known].sum() / duration
    claimed = float(mean(window.angular)[2])
    allowed = _MAX_YAW_RATE_ERROR * settings.max_twist_error + _HEADING_NOISE / duration
    if abs(claimed - turning) > allowed + 0.2 * abs(turning):
        detail = f"it turns at {claimed:.2f} rad/s and the poses at {turning:.2f}"
        raise Refusal(Cause.TWIST_MISMATCH, detail)


def _slope(times: Floats, values: Floats) -> Floats:
    """Of the least-squares line through each column."""
    centred = times - times.mean()
    return np.asarray(centred @ (values - values.mean(axis=0)) / (centred @ centred))


def _interpolate(start: Floats, end: Floats, share: float) -> Floats:
    turn = Rotation.from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()
    rotation = start[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
    return rigid(rotation, start[:3, 3] + share * (end[:3, 3] - start[:3, 3]))

"""The car's state at the capture time, at the rear axle."""

from dataclasses import dataclass

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import rigid, xyz
from drivor_ros.core.problems import Cause, Refusal
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.inputs.acceleration import MAX_ACCELERATION, MeasuredAcceleration
from drivor_ros.inputs.checks.covariance import check_covariance
from drivor_ros.inputs.odometry import OdometryHistory, OdometrySample
from drivor_ros.inputs.rates import OdometryWindow, rates_by_the_poses, rates_by_the_twist
from drivor_ros.settings.groups import OdometrySettings
from drivor_ros.settings.schema import Settings

LEAST_HISTORY = nanoseconds(0.08)  # with less, neither twist nor acceleration can be judged
_CHECK_WINDOW = SECOND
_REVERSING = 0.5  # [m/s] slower than this, the car only rolls back a little


@dataclass(frozen=True)
class EgoState:
    frame: str
    child_frame: str
    pose: Floats  # (4, 4) rear axle to `frame`
    velocity: tuple[float, float]  # [m/s]
    acceleration: tuple[float, float]  # [m/s²]
    yaw_rate: float  # [rad/s]
    segment: int  # of the odometry


def ego_state(
    history: OdometryHistory, stamp: int, settings: Settings, measured: MeasuredAcceleration
) -> EgoState:
    """Raises a `Refusal` for odometry that cannot be planned on.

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
    if settings.checks.covariance:
        variances = [sample.variances for sample in continuous]
        check_covariance(variances, after.frame, uses_twist=not settings.odometry.twist_from_poses)

    start = end - nanoseconds(settings.acceleration.window)
    window = OdometryWindow.of(continuous, stamp)
    if settings.odometry.twist_from_poses:
        rates = rates_by_the_poses(window)
    else:
        recent = OdometryWindow.of(history.covering(start, end), stamp)
        rates = rates_by_the_twist(window, recent, settings.odometry)
    # The body frame turns, which adds the centripetal part.
    derived = rates.linear_change + np.cross(rates.angular, rates.linear)
    acceleration = measured.or_else(derived, stamp, after.child_frame)

    arm = -np.array(xyz(settings.odometry.offset))  # from the odometry's point to the axle
    swing = np.cross(rates.angular, arm)
    velocity = rates.linear + swing
    acceleration = (
        acceleration + np.cross(rates.angular_change, arm) + np.cross(rates.angular, swing)
    )
    _check_motion(velocity, acceleration, settings)
    share = (stamp - before.stamp) / max(after.stamp - before.stamp, 1)
    return EgoState(
        frame=after.frame,
        child_frame=after.child_frame,
        pose=_interpolate(before.pose, after.pose, share) @ rigid(np.eye(3), arm),
        velocity=(float(velocity[0]), float(velocity[1])),
        acceleration=(float(acceleration[0]), float(acceleration[1])),
        yaw_rate=float(rates.angular[2]),
        segment=after.segment,
    )


def _check_motion(velocity: Floats, acceleration: Floats, settings: Settings) -> None:
    if abs(velocity[1]) > settings.odometry.max_twist_error + 0.3 * abs(velocity[0]):
        raise Refusal(Cause.TWIST_MISMATCH, f"the axle would slide at {velocity[1]:.1f} m/s")
    if (magnitude := np.hypot(*acceleration[:2])) > MAX_ACCELERATION:
        raise Refusal(Cause.BAD_ODOMETRY, f"its twist changes by {magnitude:.0f} m/s²")
    if settings.checks.reversing and velocity[0] < -_REVERSING:
        raise Refusal(Cause.REVERSING, f"at {-velocity[0]:.1f} m/s")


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


def _interpolate(start: Floats, end: Floats, share: float) -> Floats:
    turn = cv2.Rodrigues(start[:3, :3].T @ end[:3, :3])[0]  # ten times as fast as SciPy's
    rotation = start[:3, :3] @ cv2.Rodrigues(share * turn)[0]
    return rigid(rotation, start[:3, 3] + share * (end[:3, 3] - start[:3, 3]))

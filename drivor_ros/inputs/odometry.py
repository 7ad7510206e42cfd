"""Recent odometry: checked, in the body frame, and divided where localisation jumped."""

import bisect
import math
from collections import deque
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import is_rotation, rigid, wrap, xyz, xyzw
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.axes import says_z_down, upright_twin
from drivor_ros.inputs.checks.covariance import Variances, read_variances
from drivor_ros.inputs.checks.two_sources import TwoSources
from drivor_ros.settings.groups import OdometrySettings
from drivor_ros.settings.schema import Settings

_KEPT = 10 * SECOND
_MAX_SAMPLES = 20_000
_MAX_MAGNITUDE = 1e9  # of any number: beyond it lies uninitialised memory
_MAX_ACCELERATION = 10.0  # [m/s²] bounds what a gap can hide
_MAX_TURN_JUMP = 0.15  # [rad]
_UPRIGHT = 0.5  # the least upward part of the car's z axis


class OdometrySample(NamedTuple):
    stamp: int  # [ns]
    frame: str
    child_frame: str
    pose: Floats  # (4, 4) of the odometry's point
    heading: float  # [rad]
    linear: Floats  # (3,) [m/s] in the body frame
    angular: Floats  # (3,) [rad/s] in the body frame
    variances: Variances
    segment: int = 0  # counts jumps: poses of different segments cannot be compared


def read_odometry(message: Any, stamp: int, settings: Settings) -> OdometrySample:
    pose, twist = message.pose.pose, message.twist.twist
    position, rates = xyz(pose.position), xyz(twist.linear) + xyz(twist.angular)
    if settings.odometry.twist_from_poses:
        rates = (0.0,) * 6
    for name, numbers in ("position", position), ("twist", rates):
        if not all(abs(number) < _MAX_MAGNITUDE for number in numbers):
            raise Refusal(Cause.BAD_ODOMETRY, f"its {name} is not finite")
    if not is_rotation(quaternion := xyzw(pose.orientation)):
        raise Refusal(Cause.BAD_ODOMETRY, f"its quaternion {quaternion} is not a rotation")
    if not message.header.frame_id:
        raise Refusal(Cause.BAD_ODOMETRY, "its frame_id is empty")
    frame, child_frame = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
    matrix = rigid(Rotation.from_quat(quaternion).as_matrix(), position)
    body_rates = np.array(rates, np.float64).reshape(2, 3)
    if settings.odometry.twist_frame == "world":
        body_rates = body_rates @ matrix[:3, :3]
    if settings.checks.ned and (says_z_down(frame) or says_z_down(child_frame)):
        detail = f"its frames are {frame} and {child_frame}"
        frame, world_flip = upright_twin(frame, "_ned")
        child_frame, body_flip = upright_twin(child_frame, "_frd")
        matrix, body_rates = world_flip @ matrix @ body_flip, body_rates @ body_flip[:3, :3]
        if says_z_down(frame) or says_z_down(child_frame) or matrix[2, 2] < _UPRIGHT:
            raise Refusal(Cause.NED_ODOMETRY, detail)
    if matrix[2, 2] < _UPRIGHT:
        raise Refusal(Cause.BAD_ODOMETRY, "its z axis does not point up")
    return OdometrySample(
        stamp=stamp,
        frame=frame,
        child_frame=child_frame,
        pose=matrix,
        heading=math.atan2(matrix[1, 0], matrix[0, 0]),
        linear=body_rates[0],
        angular=body_rates[1],
        variances=read_variances(message),
    )


class OdometryHistory:
    def __init__(self, settings: OdometrySettings) -> None:
        self._settings = settings
        self.samples: deque[OdometrySample] = deque(maxlen=_MAX_SAMPLES)
        # Takes a place as the first segment named it to its name now.
        self.correction: Floats = np.eye(4)
        self._last_rates: Floats | None = None  # x, y, z and heading over the previous step
        self.two_sources = TwoSources()

    def add(self, sample: OdometrySample) -> Problem | None:
        """Append a newer sample. Returns the jump that it shows, if any."""
        jump = None
        if self.samples:
            last = self.samples[-1]
            if jump := self._find_jump(last, sample):
                moved = last.linear * (sample.stamp - last.stamp) / SECOND
                expected = last.pose @ rigid(np.eye(3), moved)
                self.correction = sample.pose @ np.linalg.inv(expected) @ self.correction
            sample = sample._replace(segment=last.segment + 1 if jump else last.segment)
        self.samples.append(sample)
        while self.samples[0].stamp < sample.stamp - _KEPT:
            self.samples.popleft()
        return Problem(Cause.LOCALISATION_JUMP, jump) if jump else None

    def compare(self, late: OdometrySample) -> None:
        """A sample whose stamp is repeated or late may come from another publisher."""
        if not self.samples or late.stamp < self.samples[0].stamp:
            return
        known = self.covering(late.stamp, late.stamp)
        before, after = known[0], known[-1]
        share = (late.stamp - before.stamp) / max(after.stamp - before.stamp, 1)
        expected = before.pose[:2, 3] + share * (after.pose[:2, 3] - before.pose[:2, 3])
        self.two_sources.add_late(late.stamp, late.pose[:2, 3] - expected)

    def covering(self, start: int, end: int) -> list[OdometrySample]:
        """From the last sample at or before `start` to the first at or after `end`."""
        first = bisect.bisect_right(self.samples, start, key=attrgetter("stamp")) - 1
        last = bisect.bisect_left(self.samples, end, key=attrgetter("stamp"))
        return list(islice(self.samples, max(first, 0), last + 1))

    def _find_jump(self, last: OdometrySample, new: OdometrySample) -> str | None:
        elapsed = (new.stamp - last.stamp) / SECOND
        step = np.append(new.pose[:3, 3] - last.pose[:3, 3], wrap(new.heading - last.heading))
        by_twist = sum(np.append(s.pose[:3, :3] @ s.linear, s.angular[2]) for s in (last, new)) / 2
        # A step that continues the previous one is no jump, even if a faulty twist denies it.
        expected = [by_twist] if self._last_rates is None else [by_twist, self._last_rates]
        self._last_rates = step / elapsed
        if (last.frame, last.child_frame) != (new.frame, new.child_frame):
            self.two_sources.add_change_of_frames(new.stamp)
            return f"its frames changed to {new.frame} and {new.child_frame}"
        has_twist = not self._settings.twist_from_poses
        if not has_twist and len(expected) == 1:  # nothing is known of the motion yet
            return None
        errors = step - np.array(expected) * elapsed
        self.two_sources.add_step(new.stamp, errors[0 if has_twist else 1, :2])
        distance, turn = np.linalg.norm(errors[:, :3], axis=1).min(), np.abs(errors[:, 3]).min()
        hidden = _MAX_ACCELERATION * elapsed**2 / 2
        if distance > self._settings.max_jump + hidden or turn > _MAX_TURN_JUMP + elapsed**2:
            return f"by {distance:.1f} m and {math.degrees(turn):.0f} degrees"
        return None

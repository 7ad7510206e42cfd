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
from drivor_ros.settings.schema import OdometrySettings

_KEPT = 10 * SECOND
_MAX_SAMPLES = 20_000
_MAX_MAGNITUDE = 1e9  # of any number: beyond it lies uninitialised memory
_MAX_ACCELERATION = 10.0  # [m/s²] bounds what a gap can hide
_MAX_TURN_JUMP = 0.15  # [rad]


class OdometrySample(NamedTuple):
    stamp: int  # [ns]
    frame: str
    child_frame: str
    pose: Floats  # (4, 4) of the odometry's point
    heading: float  # [rad]
    linear: Floats  # (3,) [m/s] in the body frame
    angular: Floats  # (3,) [rad/s] in the body frame
    segment: int = 0  # counts jumps: poses of different segments cannot be compared


def read_odometry(message: Any, stamp: int, settings: OdometrySettings) -> OdometrySample:
    pose, twist = message.pose.pose, message.twist.twist
    parts = {"position": xyz(pose.position), "twist": xyz(twist.linear) + xyz(twist.angular)}
    for name, numbers in parts.items():
        if not all(abs(number) < _MAX_MAGNITUDE for number in numbers):
            raise Refusal(Cause.BAD_ODOMETRY, f"its {name} is not finite")
    if not is_rotation(quaternion := xyzw(pose.orientation)):
        raise Refusal(Cause.BAD_ODOMETRY, f"its quaternion {quaternion} is not a rotation")
    rotation = Rotation.from_quat(quaternion).as_matrix()
    if rotation[2, 2] < 0.5:
        raise Refusal(Cause.BAD_ODOMETRY, "its z axis does not point up")
    if not message.header.frame_id:
        raise Refusal(Cause.BAD_ODOMETRY, "its frame_id is empty")
    rates = np.array(parts["twist"], np.float64).reshape(2, 3)
    linear, angular = rates @ rotation if settings.twist_frame == "world" else rates
    frames = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
    heading = math.atan2(rotation[1, 0], rotation[0, 0])
    return OdometrySample(
        stamp, *frames, rigid(rotation, parts["position"]), heading, linear, angular
    )


class OdometryHistory:
    def __init__(self, settings: OdometrySettings) -> None:
        self._settings = settings
        self.samples: deque[OdometrySample] = deque(maxlen=_MAX_SAMPLES)
        # Takes a place as the first segment named it to its name now.
        self.correction: Floats = np.eye(4)
        self._last_rates: Floats | None = None  # x, y, z and heading over the previous step

    def add(self, sample: OdometrySample) -> Problem | None:
        """Append a newer sample. Returns the jump that it shows, if any."""
        jump = None
        if self.samples:
            last = self.samples[-1]
            if jump := self._find_jump(last, sample):
                moved = last.linear * (sample.stamp - last.stamp) / SECOND
                expected = last.pose @ rigid(np.eye(3), moved)
                self.correction = sample.pose @ np.linalg.inv(expected) @ self.correction
            sample = sample._replace(segment=last.segment + bool(jump))
        self.samples.append(sample)
        while self.samples[0].stamp < sample.stamp - _KEPT:
            self.samples.popleft()
        return Problem(Cause.LOCALISATION_JUMP, jump) if jump else None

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
            return f"its frames changed to {new.frame} and {new.child_frame}"
        errors = step - np.array(expected) * elapsed
        distance, turn = np.linalg.norm(errors[:, :3], axis=1).min(), np.abs(errors[:, 3]).min()
        hidden = _MAX_ACCELERATION * elapsed**2 / 2
        if distance > self._settings.max_jump + hidden or turn > _MAX_TURN_JUMP + elapsed**2:
            return f"by {distance:.1f} m and {math.degrees(turn):.0f} degrees"
        return None

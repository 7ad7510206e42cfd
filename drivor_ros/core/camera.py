"""A calibrated camera, and the rig that the published weights were trained on."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    BaseModel,
    ConfigDict,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from scipy.spatial.transform import Rotation

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import CAMERAS
from drivor_ros.errors import MALFORMED, InputError, describe_fault

Vector = tuple[float, float, float]

# Columns: the optical axes (right, down, forward) in a body frame (forward, left, up).
_OPTICAL_TO_BODY = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
_COEFFICIENT_COUNTS = {"pinhole": (0, 4, 5, 8, 12, 14), "fisheye": (4,)}
_WIDEST_ANGLE = np.radians(89.0)  # off the optical axis


class Lens(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    size: tuple[PositiveInt, PositiveInt]  # [px] width, height
    focal: tuple[PositiveFloat, PositiveFloat]  # [px]
    centre: tuple[float, float]  # [px]
    distortion: tuple[float, ...] = ()  # OpenCV's coefficients for that model
    model: Literal["pinhole", "fisheye"] = "pinhole"

    @model_validator(mode="after")
    def _check_distortion(self) -> Self:
        if len(self.distortion) not in _COEFFICIENT_COUNTS[self.model]:
            raise ValueError(f"{len(self.distortion)} coefficients do not fit a {self.model} lens")
        return self

    @property
    def intrinsics(self) -> Floats:
        (fx, fy), (cx, cy) = self.focal, self.centre
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], np.float64)

    def resized(self, size: tuple[int, int]) -> Self:
        """The same lens, for its image scaled to `size`."""
        scale = np.divide(size, self.size)
        focal = self.focal * scale
        centre = np.add(self.centre, 0.5) * scale - 0.5  # whole numbers are pixel centres
        return self.model_copy(
            update={"size": size, "focal": tuple(focal), "centre": tuple(centre)}
        )

    def project(self, rays: Floats) -> Floats:
        """Pixels (N, 2) of rays (N, 3) in the optical frame; NaN where the lens cannot see."""
        seen = np.arctan2(np.hypot(rays[:, 0], rays[:, 1]), rays[:, 2]) <= _widest_angle(self)
        pixels = np.full((len(rays), 2), np.nan)
        if seen.any():
            pixels[seen] = self._distort(rays[seen, :2] / rays[seen, 2:]) * self.focal + self.centre
        return pixels

    def unproject(self, pixels: Floats) -> Floats:
        """Unit rays (N, 3) in the optical frame through pixels (N, 2)."""
        points = ((pixels - self.centre) / self.focal)[:, None]
        undistort = cv2.fisheye.undistortPoints if self.model == "fisheye" else _undistort_pinhole
        # OpenCV's default of five iterations is pixels off in the corners of a barrel lens.
        until = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 50, 1e-9)
        plane = undistort(points, np.eye(3), self._coefficients, R=None, P=None, criteria=until)
        rays = np.column_stack([plane[:, 0], np.ones(len(pixels))])
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    @property
    def _coefficients(self) -> Floats:
        return np.array(self.distortion or (0.0,) * 4)

    def _distort(self, plane: Floats) -> Floats:
        project = cv2.fisheye.projectPoints if self.model == "fisheye" else cv2.projectPoints
        points = np.column_stack([plane, np.ones(len(plane))])[:, None]
        distorted = project(points, np.zeros(3), np.zeros(3), np.eye(3), self._coefficients)[0]
        return np.asarray(distorted[:, 0], np.float64)


@lru_cache(maxsize=32)
def _widest_angle(lens: Lens) -> float:
    """[rad] Beyond it the distortion polynomial turns round, and folds rays back into the image."""
    angles = np.linspace(0.0, _WIDEST_ANGLE, 357)
    radii = lens._distort(np.column_stack([np.tan(angles), np.zeros_like(angles)]))[:, 0]
    return float(angles[np.argmax(np.append(np.diff(radii) <= 0, True))])


# OpenCV 5 merged the two.
_undistort_pinhole = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


class Camera(BaseModel):
    """`rotation` and `position` take the optical frame to the rear-axle frame."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    lens: Lens
    rotation: tuple[Vector, Vector, Vector]
    position: Vector  # [m]

    def project(self, points: Floats) -> Floats:
        """Pixels (N, 2) of points (N, 3) in the rear-axle frame; NaN where unseen."""
        return self.lens.project((points - self.position) @ np.array(self.rotation))


def optical_rotation(roll: float, pitch: float, yaw: float) -> Floats:
    """Optical frame to vehicle, for a camera turned by these degrees. Positive pitch looks down."""
    body: Floats = Rotation.from_euler("xyz", [roll, pitch, yaw], degrees=True).as_matrix()
    return body @ _OPTICAL_TO_BODY


def body_angles(rotation: ArrayLike) -> Floats:
    """The inverse of `optical_rotation`: roll, pitch and yaw in degrees."""
    return Rotation.from_matrix(np.asarray(rotation) @ _OPTICAL_TO_BODY.T).as_euler(
        "xyz", degrees=True
    )


def read_rig(path: Path) -> dict[str, Camera]:
    """JSON: by name, `size`, `intrinsics`, `distortion`, `rotation` and `translation`."""

    def camera(fields: dict[str, Any]) -> Camera:
        (fx, _, cx), (_, fy, cy), _ = fields["intrinsics"]
        distortion = fields.get("distortion", ())
        lens = Lens(size=fields["size"], focal=(fx, fy), centre=(cx, cy), distortion=distortion)
        found = Camera(lens=lens, rotation=fields["rotation"], position=fields["translation"])
        if abs(np.linalg.det(found.rotation) - 1) > 0.01:
            raise ValueError("a rotation is not one")
        return found

    try:
        cameras = json.loads(path.read_bytes())
        return {name: camera(cameras[name]) for name in CAMERAS}
    except KeyError as error:
        raise InputError(f"the rig {path} lacks {error}") from error
    except MALFORMED as error:
        reason = describe_fault(error) if isinstance(error, ValidationError) else error
        raise InputError(f"cannot read the rig {path}: {reason}") from error


def _nuplan_camera(yaw: float, position: Vector) -> Camera:
    lens = Lens(
        size=(1920, 1080),
        focal=(1545, 1545),
        centre=(960, 560),
        distortion=(-0.356, 0.173, -0.002, 0.0, -0.052),
    )
    return Camera(lens=lens, rotation=optical_rotation(0, 1, yaw).tolist(), position=position)


# Nominal figures: each car of the fleet differs from them by a degree or so.
NUPLAN_RIG = {
    "front": _nuplan_camera(0, (1.65, 0.0, 1.5)),
    "back": _nuplan_camera(180, (-0.5, 0.0, 1.45)),
    "left": _nuplan_camera(55, (1.6, 0.15, 1.5)),
    "right": _nuplan_camera(-55, (1.6, -0.15, 1.5)),
}

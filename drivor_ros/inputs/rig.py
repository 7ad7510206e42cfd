"""Decides how each camera's image becomes the view that the network was trained on."""

from dataclasses import dataclass

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.warp import Warp, largest_ray_angle
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.checks.lens import lens_problem
from drivor_ros.settings.schema import Settings

_MAX_OFFSET = 0.75  # [m] from the training camera, before a warning
_MAX_STRETCH = 0.02  # between the calibration's shape and the image's
_NEARLY_VERTICAL = 0.9  # the upward part of an axis
_TOLERATED = (Cause.UNCALIBRATED, Cause.MOUNTED_ELSEWHERE)


@dataclass(frozen=True)
class Fit:
    warp: Warp | None = None  # None: the image goes through untouched
    coverage: float | None = None  # the share of the training view that the camera sees
    angle: float | None = None  # [deg] largest, between its rays and the training camera's
    offset: tuple[float, ...] | None = None  # [m] from the training camera's position
    problem: Problem | None = None

    @property
    def refusal(self) -> Problem | None:
        """The problem, if the network must not see this camera at all."""
        return self.problem if self.problem and self.problem.cause not in _TOLERATED else None


def fit_camera(
    name: str,
    calibration: Calibration,
    image_size: tuple[int, int],
    target: Camera,
    network_size: tuple[int, int],
    settings: Settings,
) -> Fit:
    if lens := calibration.lens:
        if abs(np.divide(*np.divide(image_size, lens.size)) - 1) > _MAX_STRETCH:
            sizes = "is for {}x{}, but the image is {}x{}".format(*lens.size, *image_size)
            detail = f"the {name} CameraInfo {sizes}"
            return Fit(problem=Problem(Cause.BAD_CALIBRATION, detail))
        if settings.checks.calibration and (problem := lens_problem(name, lens)):
            return Fit(problem=problem)
    uncalibrated = None if settings.rig.as_trained else _what_is_missing(name, calibration)
    if lens is None and calibration.rotation is None:
        return Fit(problem=uncalibrated)

    known_lens = (lens or target.lens).resized(image_size)
    rotation = np.array(calibration.rotation or target.rotation)
    angle, warp = largest_ray_angle(known_lens, rotation, target), None
    if angle > settings.rig.tolerance:
        warp = Warp(known_lens, rotation, target, network_size)
    coverage = warp.coverage if warp else 1.0
    offset = None
    if calibration.position:
        offset = tuple(np.subtract(calibration.position, target.position).round(2).tolist())

    problem = uncalibrated
    if coverage < settings.rig.min_coverage:
        problem = _why_uncovered(
            name, known_lens, rotation, target, coverage, settings.rig.min_coverage
        )
    elif uncalibrated and lens is None:
        warp = None
    elif not uncalibrated and offset and np.linalg.norm(offset) > _MAX_OFFSET:
        detail = f"{name} is at {offset} m from the training camera"
        problem = Problem(Cause.MOUNTED_ELSEWHERE, detail)
    return Fit(warp, coverage, angle, offset, problem)


def _what_is_missing(name: str, calibration: Calibration) -> Problem | None:
    if calibration.lens is None:
        lacks = "lens" if calibration.rotation else "lens and no mounting"
        return Problem(Cause.UNCALIBRATED, f"{name} has no {lacks}, and is only resized")
    if calibration.rotation is None:
        return Problem(Cause.UNCALIBRATED, f"{name} has a lens, but no mounting")
    return None


def _why_uncovered(
    name: str, lens: Lens, rotation: Floats, target: Camera, share: float, least: float
) -> Problem:
    wanted = np.array(target.rotation)
    if abs(rotation[2, 2]) > _NEARLY_VERTICAL > abs(wanted[2, 2]):
        yaw, pitch = _direction(rotation[:, 0])
        detail = (
            f"in TF the z axis of {name} is vertical, as in body axes; "
            f"its x axis has the pitch {pitch:.0f} and the yaw {yaw:.0f} degrees"
        )
        return Problem(Cause.BODY_AXES, detail)
    seen = f"{name} sees {share:.0%} of its training view"
    if Warp(lens, wanted, target, (64, 36)).coverage < least:  # however it is turned
        fields = f"{_field(lens)} degrees, and the training one {_field(target.lens)}"
        return Problem(Cause.NARROW_LENS, f"{seen}; its lens spans {fields}")
    (yaw, pitch), (wanted_yaw, wanted_pitch) = _direction(rotation[:, 2]), _direction(wanted[:, 2])
    detail = (
        f"{seen}; it points {yaw:.0f} degrees left, not {wanted_yaw:.0f}, "
        f"and {pitch:.0f} down, not {wanted_pitch:.0f}"
    )
    if max(abs((yaw - wanted_yaw + 180) % 360 - 180), abs(pitch - wanted_pitch)) < 1:
        detail = f"{seen}; it points the right way, but is rolled"
    return Problem(Cause.LOW_COVERAGE, detail)


def _direction(axis: Floats) -> tuple[int, int]:
    """[deg] to the left, and down."""
    angles = np.degrees([np.arctan2(axis[1], axis[0]), np.arcsin(np.clip(-axis[2], -1, 1))])
    return round(angles[0]), round(angles[1])


def _field(lens: Lens) -> str:
    """[deg] across and down, as in '73x41'."""
    (width, height), (x, y) = lens.size, lens.centre
    left, right, top, bottom = lens.unproject(np.array([(0, y), (width, y), (x, 0), (x, height)]))
    return "{:.0f}x{:.0f}".format(*np.degrees(np.arccos([left @ right, top @ bottom])))

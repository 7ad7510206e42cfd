"""Decides how each camera's image becomes the view that the network was trained on."""

from dataclasses import dataclass

import numpy as np

from drivor_ros.core.camera import Camera
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.warp import Warp, largest_ray_angle
from drivor_ros.settings.schema import RigSettings

_MAX_OFFSET = 0.75  # [m] from the training camera, before a warning
_MAX_STRETCH = 0.02  # between the calibration's shape and the image's


@dataclass(frozen=True)
class Fit:
    warp: Warp | None = None  # None: the image goes through untouched
    coverage: float | None = None  # the share of the training view that the camera sees
    angle: float | None = None  # [deg] largest, between its rays and the training camera's
    offset: tuple[float, ...] | None = None  # [m] from the training camera's position
    problem: Problem | None = None  # an error refuses the camera


def fit_camera(
    name: str,
    calibration: Calibration,
    image_size: tuple[int, int],
    target: Camera,
    network_size: tuple[int, int],
    settings: RigSettings,
) -> Fit:
    lens = calibration.lens
    if lens and abs(np.divide(*np.divide(image_size, lens.size)) - 1) > _MAX_STRETCH:
        sizes = "is for {}x{}, but the image is {}x{}".format(*lens.size, *image_size)
        return Fit(problem=Problem(Cause.BAD_CALIBRATION, f"the {name} CameraInfo {sizes}"))
    if lens is None and calibration.rotation is None:
        return Fit(problem=Problem(Cause.UNCALIBRATED, f"{name} is only resized"))

    # What is unknown is taken to be as in training.
    known_lens = (lens or target.lens).resized(image_size)
    rotation = np.array(calibration.rotation or target.rotation)
    angle = largest_ray_angle(known_lens, rotation, target)
    warp = None if angle <= settings.tolerance else Warp(known_lens, rotation, target, network_size)
    coverage = warp.coverage if warp else 1.0
    offset = None
    if calibration.position:
        offset = tuple(np.subtract(calibration.position, target.position).round(2).tolist())

    problem = None
    if coverage < settings.min_coverage:
        bearings = (np.degrees(np.arctan2(r[1][2], r[0][2])) for r in (rotation, target.rotation))
        detail = "{} sees {:.0%} of its training view; it points {:.0f} degrees left, not {:.0f}"
        problem = Problem(Cause.LOW_COVERAGE, detail.format(name, coverage, *bearings))
    elif lens is None:
        warp, problem = None, Problem(Cause.UNCALIBRATED, f"{name} has no lens: it is only resized")
    elif calibration.rotation is None:
        problem = Problem(Cause.UNCALIBRATED, f"{name} is assumed to point as in training")
    elif offset and np.linalg.norm(offset) > _MAX_OFFSET:
        detail = f"{name} is at {offset} m from the training camera"
        problem = Problem(Cause.MOUNTED_ELSEWHERE, detail)
    return Fit(warp, coverage, angle, offset, problem)

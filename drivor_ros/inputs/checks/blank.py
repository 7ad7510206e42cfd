"""Finds a camera that shows nothing.

The front one must show something. The others may face a wall or the night, so they are refused
only for what no wall or night looks like.
"""

import statistics
from collections.abc import Mapping

import cv2
import numpy as np

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.inputs.checks.glance import Glance

# In levels, of 255.
_LEAST_CONTRAST = 7.0
_BLACK, _DARK, _LIT, _WHITE = 3, 20, 50, 245
_LEAST_EDGES = 0.2  # the share of the contrast that is left without the smooth shading
_PURE = 100  # between a colour's strongest part, and its weakest one when that is near 0
_STRONG_NOISE = 35.0  # deviation; a rough wall has less
_MOSTLY = 0.9  # of a picture
# A decoder without data leaves YUV at 0, which is this green.
_DECODER_GREEN = np.array([0, 120, 0]), np.array([12, 165, 12])
_MOST_GREEN = 0.25  # of a picture
_UNRELATED = 0.2  # correlation between neighbouring cells


def blank_problem(glances: Mapping[str, Glance]) -> Problem | None:
    for name, glance in glances.items():
        others = [other.level for other in glances.values() if other is not glance]
        is_daylight = bool(others) and statistics.median(others) > _LIT
        fault = _fault_of_any_camera(glance, is_daylight)
        if fault := fault or (_fault_of_the_front_one(glance) if name == "front" else ""):
            return Problem(Cause.BLANK_IMAGE, f"{name} is {fault}")
    return None


def is_judged_by_its_grain(glance: Glance) -> bool:
    """Then its samples must be single pixels: a mean of several hides a sensor's noise."""
    return glance.contrast < _LEAST_CONTRAST or _is_noise(glance)


def _fault_of_any_camera(glance: Glance, is_daylight: bool) -> str:
    samples = glance.samples
    green = cv2.countNonZero(cv2.inRange(samples, *_DECODER_GREEN))
    if green > _MOST_GREEN * samples.size / 3:
        return "green, as from a decoder without data"
    if glance.contrast >= _LEAST_CONTRAST:
        return "only noise" if _is_noise(glance) and samples.std() > _STRONG_NOISE else ""
    colour = samples.mean(axis=(0, 1))
    if glance.brightest <= _BLACK:
        return "black"
    if glance.darkest >= _WHITE:
        return "white"
    if glance.brightest < _DARK and is_daylight:
        return "dark, as if covered, while the other cameras see light"
    is_pure = colour.min() <= _BLACK and colour.max() > _PURE
    is_constant = np.ptp(samples, axis=(0, 1)).max() <= 1  # a real sensor has some noise
    return "of one colour" if is_pure or is_constant else ""


def _fault_of_the_front_one(glance: Glance) -> str:
    if glance.brightest >= _WHITE and np.mean(glance.cells >= _WHITE) > _MOSTLY:
        return "white"
    if glance.contrast < _LEAST_CONTRAST or _edge_contrast(glance) < _LEAST_EDGES * glance.contrast:
        return "dark, as if covered" if glance.brightest < _DARK else "without any detail"
    return "only noise" if _is_noise(glance) else ""


def _is_noise(glance: Glance) -> bool:
    cells = glance.normalised
    below, beside = np.vdot(cells[1:], cells[:-1]), np.vdot(cells[:, 1:], cells[:, :-1])
    return bool(max(below, beside) < _UNRELATED * np.vdot(cells, cells))


def _edge_contrast(glance: Glance) -> float:
    """Light through a cover shades smoothly; a road has edges, even in fog."""
    reach = 2
    edges = (glance.cells - cv2.blur(glance.cells, (2 * reach + 1,) * 2))[
        reach:-reach, reach:-reach
    ]
    return float(edges.max() - edges.min())

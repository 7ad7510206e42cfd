"""Frames with z down, which REP 103 names after their upright twins: odom_ned, base_link_frd."""

import re

import numpy as np

from drivor_ros.core.arrays import Floats

_SAME = np.eye(4)
# (4, 4) between a frame and its twin. Each is its own inverse.
_FLIPS = {
    "_ned": np.array([[0.0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]]),
    "_frd": np.diag([1.0, -1, -1, 1]),
}


def says_z_down(frame: str) -> bool:
    return not {"ned", "frd"}.isdisjoint(re.split(r"[^a-z]+", frame.lower()))


def upright_twin(frame: str, suffix: str) -> tuple[str, Floats]:
    """Its name, and the transform between the two. A frame without `suffix` is its own."""
    if frame.lower().endswith(suffix) and len(frame) > len(suffix):
        return frame[: -len(suffix)], _FLIPS[suffix]
    return frame, _SAME


def twins(frame: str) -> list[tuple[str, Floats]]:
    """The frame itself, and the others that its name implies, each with the transform."""
    for suffix in _FLIPS:
        if frame.lower().endswith(suffix):
            return [(frame, _SAME), upright_twin(frame, suffix)]
    return [(frame, _SAME), *((frame + suffix, flip) for suffix, flip in _FLIPS.items())]

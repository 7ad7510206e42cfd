"""Finds a camera that keeps sending one picture, with fresh stamps, while the car moves."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.checks.glance import Glance
from drivor_ros.inputs.ego import EgoState

_MOVING = 0.3  # [m/s] slower, the position may only be drifting
_BUFFERS = 4  # a stuck driver may send its last few pictures round and round
_FAR_FOR_THE_SAME = 0.4  # [m] not one sample has changed
# Encoding anew, or a clock that is drawn in, makes a frozen picture differ a little. A live one can
# be as still for a moment, so this takes longer to be sure of.
_MARGIN = 3  # cells at the top and the bottom, where such a clock stands
_MOST_NOISE, _MOST_NOISE_SHARE = 4.0, 0.04  # [levels], and of the contrast
_FAR_FOR_THE_FRONT, _FAR_FOR_THE_OTHERS = 3.0, 10.0  # [m]
_LONG = SECOND


@dataclass
class _Sighting:
    """Where a picture was first seen."""

    glance: Glance
    position: tuple[float, float]  # [m]
    stayed_for: float = 0.0  # [m] the furthest that the car has been from there with it

    def see_again(self, ego: EgoState) -> float:
        """It stays frozen when the car stops because of it."""
        if math.hypot(*ego.velocity) > _MOVING:
            self.stayed_for = max(self.stayed_for, math.dist(self.position, ego.pose[:2, 3]))
        return self.stayed_for


class FrozenWatch:
    def __init__(self, *, is_front: bool) -> None:
        self._is_front = is_front
        self._exact: deque[_Sighting] = deque(maxlen=_BUFFERS)
        self._alike: _Sighting | None = None
        self._judged: int | None = None  # [ns] the latest picture's stamp
        self._verdict = 0.0

    def update(self, glance: Glance, ego: EgoState) -> float:
        """[m] for how far the picture has been frozen, or 0."""
        # One message of a slower camera serves several front frames.
        if glance.stamp != self._judged:
            self._judged, self._verdict = glance.stamp, self._judge(glance, ego)
        return self._verdict

    def _judge(self, glance: Glance, ego: EgoState) -> float:
        new = _Sighting(glance, tuple(ego.pose[:2, 3]))
        same = next((each for each in self._exact if _is_the_same(each.glance, glance)), None)
        if same is None:
            self._exact.append(same := new)
        if self._alike is None or not _is_alike(self._alike.glance, glance):
            self._alike = _Sighting(glance, new.position)
        exactly, nearly = same.see_again(ego), self._alike.see_again(ego)
        if glance.detail is None:  # a plain wall or field looks the same from anywhere
            return 0.0
        if exactly > _FAR_FOR_THE_SAME:
            return exactly
        if glance.stamp - self._alike.glance.stamp < _LONG:
            return 0.0
        if self._is_front:
            return nearly if nearly > _FAR_FOR_THE_FRONT else 0.0
        return nearly if nearly > _FAR_FOR_THE_OTHERS and _shows_things(glance) else 0.0


def _is_the_same(first: Glance, second: Glance) -> bool:
    return first.darkest == second.darkest and np.array_equal(first.samples, second.samples)


def _is_alike(first: Glance, second: Glance) -> bool:
    inner = slice(_MARGIN, -_MARGIN)
    change = cv2.norm(first.cells[inner], second.cells[inner], cv2.NORM_INF)
    return bool(change <= min(_MOST_NOISE, _MOST_NOISE_SHARE * first.contrast))


def _shows_things(glance: Glance) -> bool:
    """More than a kerb under an empty sky, which stays in its place as the car moves along it."""
    upper = glance.cells[_MARGIN : len(glance.cells) // 3]
    return bool(np.abs(np.diff(upper, axis=1)).max() > 0.2 * glance.contrast)

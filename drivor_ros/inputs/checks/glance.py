"""A very small copy of a picture: all that the checks look at, whatever the camera's size."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image

_CELLS = (40, 24)  # each the mean of 16 samples, which evens out a sensor's noise
_OUTLIERS = 0.02  # of the cells at either end: a lamp, or a clock that the driver draws in
_LEAST_DETAIL = 2.0  # [levels]


@dataclass(frozen=True)
class Glance:
    stamp: int  # [ns] its own camera's
    samples: Image  # (96, 160, 3)
    cells: Floats  # (24, 40) grey levels
    darkest: float  # [levels] of the cells, without outliers
    brightest: float
    normalised: Floats  # (24, 40) the same at any exposure: mean 0, deviation 1
    # (960,) of length 1: what differs along each row. Sky over ground, which all cameras see
    # alike, is not in it. None where there is no more than that.
    detail: Floats | None

    @classmethod
    def of(cls, samples: Image, stamp: int) -> Self:
        grey = cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY).astype(np.float32)
        cells = np.asarray(cv2.resize(grey, _CELLS, interpolation=cv2.INTER_AREA), np.float32)
        levels, outliers = np.sort(cells, axis=None), int(_OUTLIERS * cells.size)
        mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(cells))
        detail = (cells - cv2.reduce(cells, 1, cv2.REDUCE_AVG)).ravel()
        length = float(detail @ detail) ** 0.5
        return cls(
            stamp=stamp,
            samples=samples,
            cells=cells,
            darkest=float(levels[outliers]),
            brightest=float(levels[-1 - outliers]),
            normalised=(cells - mean) / max(deviation, 1.0),
            detail=detail / length if length > _LEAST_DETAIL * cells.size**0.5 else None,
        )

    @property
    def contrast(self) -> float:
        return self.brightest - self.darkest

    @property
    def level(self) -> float:
        return (self.brightest + self.darkest) / 2

    def distance(self, other: "Glance") -> float:
        """0 for the same view at any exposure, and about 1 for unrelated ones."""
        return float(cv2.norm(self.normalised, other.normalised, cv2.NORM_L1)) / self.cells.size

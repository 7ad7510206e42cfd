"""Confidence intervals for a mean over frames, which are far from independent."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import t as student

from drivor_ros.core.arrays import Floats

BLOCK = 15.0  # [s] much longer than a plan's 4 s, so that blocks are nearly independent
_LEAST_BLOCKS = 3


def blocks_of(bags: NDArray[np.intp], times: Floats) -> NDArray[np.intp]:
    _, blocks = np.unique(np.column_stack([bags, times // BLOCK]), axis=0, return_inverse=True)
    return blocks.ravel()


def mean_and_margin(values: Floats, blocks: NDArray[np.intp]) -> tuple[float, float]:
    """Of the known values. The margin is half a 95% cluster-robust interval, or NaN."""
    known = np.isfinite(values)
    if not known.any():
        return np.nan, np.nan
    mean = float(values[known].mean())
    members = np.unique(blocks[known], return_inverse=True)[1]
    residuals = np.bincount(members, values[known] - mean)
    if (count := len(residuals)) < _LEAST_BLOCKS:
        return mean, np.nan
    error = np.sqrt(count / (count - 1) * np.square(residuals).sum()) / known.sum()
    return mean, float(student.ppf(0.975, count - 1) * error)

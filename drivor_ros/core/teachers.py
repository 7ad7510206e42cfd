"""How several drivers would go on from one moment."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats

LINE_SPACING = 1.0  # [m]


class Teachers(NamedTuple):
    """Where each steers is kept apart from how far it gets, so a line goes on past a stop."""

    lines: Floats  # (L, K, 3) poses at each LINE_SPACING, in the car's frame
    line_numbers: NDArray[np.int64]  # (N,) the line that each teacher takes
    distances: Floats  # (N, 8) [m] along it, at the times of a candidate's poses
    leanings: Floats  # (N, 2) from -1 to 1: its pupil errs forwards, and to the left, when unsure

    def spread_over(self, count: int) -> "Teachers":
        """One for each of so many candidates."""
        return self.select(np.arange(count) * len(self.distances) // count)

    def select(self, rows: Any) -> "Teachers":
        return Teachers(
            self.lines, self.line_numbers[rows], self.distances[rows], self.leanings[rows]
        )

"""Whether a calibration can be of a real lens."""

import numpy as np

from drivor_ros.core.camera import Lens
from drivor_ros.core.problems import Cause, Problem

# Shares of the image's sides. A K for another size moves the centre along the diagonal, while a
# crop moves it along one side, most often up or down.
_OFF_ALONG_THE_DIAGONAL = 0.075
_OFF_ACROSS, _OFF_DOWN = 0.2, 0.5
_FOCAL_LENGTHS = (0.1, 20.0)  # in image widths: beyond any fisheye, and under 3 degrees across
_MAX_ASPECT = 2.5  # between the two focal lengths; binning along one side gives 2


def lens_problem(name: str, lens: Lens) -> Problem | None:
    (width, height), (fx, fy), (cx, cy) = lens.size, lens.focal, lens.centre
    shortest, longest = (share * width for share in _FOCAL_LENGTHS)
    if not shortest <= fx <= longest or max(fx / fy, fy / fx) > _MAX_ASPECT:
        detail = f"{name} has the focal lengths {fx:g} and {fy:g} px, in {width}x{height}"
        return Problem(Cause.IMPLAUSIBLE_LENS, detail)
    across, down = np.divide(lens.centre, lens.size) - 0.5
    diagonal = across * down > 0 and min(abs(across), abs(down)) > _OFF_ALONG_THE_DIAGONAL
    if diagonal or abs(across) > _OFF_ACROSS or abs(down) > _OFF_DOWN:
        detail = f"the centre of {name}, ({cx:.0f}, {cy:.0f}), is far off in {width}x{height}"
        return Problem(Cause.IMPLAUSIBLE_LENS, detail)
    return None

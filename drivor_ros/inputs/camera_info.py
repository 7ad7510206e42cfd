"""A camera's lens, from `CameraInfo` or from the YAML file of `camera_calibration`."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from drivor_ros.core.arrays import Floats
from drivor_ros.core.camera import Lens
from drivor_ros.errors import MALFORMED, InputError, SettingsError, describe_fault

_MODELS = {
    **dict.fromkeys(("", "plumb_bob", "rational_polynomial", "radtan"), "pinhole"),
    **dict.fromkeys(("equidistant", "fisheye", "kannala_brandt"), "fisheye"),
}
_MAX_FILE_SIZE = 100_000  # [bytes]


def read_info_file(path: Path) -> Any:
    """As the message that a driver would publish from it."""
    try:
        if path.stat().st_size > _MAX_FILE_SIZE:
            raise ValueError("it is too large to be one")
        fields = YAML(typ="safe", pure=True).load(path.read_bytes())
        if not isinstance(fields, dict):
            raise ValueError("it holds no fields such as image_width")
        info = SimpleNamespace(
            header=SimpleNamespace(frame_id=""),
            width=fields["image_width"],
            height=fields["image_height"],
            roi=SimpleNamespace(width=0, height=0),
            distortion_model=str(fields.get("distortion_model", "plumb_bob")),
            k=_numbers(fields["camera_matrix"]),
            d=_numbers(fields["distortion_coefficients"]),
            r=_numbers(fields.get("rectification_matrix", [0] * 9)),
            p=_numbers(fields.get("projection_matrix", [0] * 12)),
        )
        if (len(info.k), len(info.r), len(info.p)) != (9, 9, 12):
            raise ValueError("a matrix has too many or too few numbers")
        if read_info(info, rectified=False)[0] is None:
            raise ValueError("its camera_matrix is empty")
    except KeyError as error:
        raise SettingsError(f"the calibration {path} lacks {error}") from error
    except (OSError, YAMLError, InputError, *MALFORMED) as error:
        reason = " ".join(str(error).split())
        raise SettingsError(f"cannot read the calibration {path}: {reason}") from error
    return info


def _numbers(matrix: Any) -> list[float]:
    return [float(number) for number in (matrix["data"] if isinstance(matrix, dict) else matrix)]


def read_info(info: Any | None, *, rectified: bool) -> tuple[Lens | None, Floats]:
    """The lens, and the rotation from the camera's frame to the rectified image's."""
    rectification: Floats = np.eye(3)
    if info is None:
        return None, rectification

    def matrix(name: str) -> Floats:  # ROS 1 spells these in capitals
        return np.array(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)

    intrinsics, distortion = matrix("k").reshape(3, 3), matrix("d")
    if intrinsics[0, 0] == 0:  # the message's own sign of an uncalibrated camera
        return None, rectification
    model = _MODELS.get(info.distortion_model.strip().lower())
    if rectified:
        model, distortion = "pinhole", np.empty(0)
        if matrix("p")[0]:
            intrinsics = matrix("p").reshape(3, 4)
        if abs(np.linalg.det(matrix("r").reshape(3, 3)) - 1) < 0.01:
            rectification = matrix("r").reshape(3, 3)
    if model is None:
        raise InputError(f"its distortion model '{info.distortion_model:.40}' is not supported")
    if model == "fisheye" and not distortion[4:].any():
        distortion = distortion[:4]
    # Binning needs no care: a lens is scaled to the image that it is used with.
    region = info.roi if info.roi.width and info.roi.height else info
    corner = (info.roi.x_offset, info.roi.y_offset) if region is info.roi else (0, 0)
    fields = {
        "size": (region.width, region.height),
        "focal": (intrinsics[0, 0], intrinsics[1, 1]),
        "centre": tuple(intrinsics[:2, 2] - corner),
        "distortion": tuple(distortion),
        "model": model,
    }
    try:
        return Lens.model_validate(fields), rectification
    except ValidationError as error:
        raise InputError(describe_fault(error)) from None

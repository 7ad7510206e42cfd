"""Reads NAVSIM's pickles without running code, and finds the images that they name."""

import codecs
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

import numpy as np

from drivor_ros.core.inert_pickle import InertUnpickler
from drivor_ros.errors import InputError

CAMERA_KEYS = {"front": "CAM_F0", "back": "CAM_B0", "left": "CAM_L0", "right": "CAM_R0"}


def load_pickle(path: Path) -> Any:
    with path.open("rb") as file:
        return _LogUnpickler(file).load()


def image_under(folder: Path, named: str) -> Path:
    relative = Path(named)
    if relative.is_absolute() or ".." in relative.parts:
        raise InputError(f"its image {relative} lies outside the folder of images")
    return folder / relative


def _empty_array(*_: object) -> Any:
    return np.empty(0)


def _plain_dtype(code: str, *_: object) -> Any:
    return np.dtype(code, copy=True)


def _scalar(dtype: Any, data: bytes) -> Any:
    return np.frombuffer(data, dtype)[0]


def _from_buffer(data: bytes, dtype: Any, shape: Any, order: Any) -> Any:
    return np.frombuffer(data, dtype).reshape(shape, order=order)


class _LogUnpickler(InertUnpickler):
    allowed: ClassVar[dict[str, Any]] = {
        "pathlib.PosixPath": lambda *parts: str(PurePosixPath(*parts)),
        "numpy.dtype": _plain_dtype,
        "_codecs.encode": lambda text, _: codecs.encode(text, "latin1"),
        **{
            f"numpy.{core}.{name}": builder
            for core in ("core", "_core")
            for name, builder in [
                ("multiarray._reconstruct", _empty_array),
                ("multiarray.scalar", _scalar),
                ("numeric._frombuffer", _from_buffer),
            ]
        },
    }

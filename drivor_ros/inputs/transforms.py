"""A small TF tree, so that bags and the node resolve frames alike and without tf2_ros."""

import math
from collections import deque
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import is_rotation, rigid, xyz, xyzw
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.inputs.axes import twins

_KEPT = 200  # for each frame
_MAX_FRAMES = 2000
_MAX_DEPTH = 100  # ends a cycle
MAX_TRANSFORM_AGE = 5 * SECOND  # between two fixed frames, such as map and odom


class _Link(NamedTuple):
    stamp: int | None  # None: static
    parent: str
    translation: tuple[float, ...]
    quaternion: tuple[float, ...]


class TransformTree:
    def __init__(self) -> None:
        self._links: dict[str, deque[_Link]] = {}

    def add(self, message: Any, *, static: bool) -> None:
        for stamped in message.transforms:
            child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
            numbers = xyz(stamped.transform.translation), xyzw(stamped.transform.rotation)
            usable = all(map(math.isfinite, numbers[0])) and is_rotation(numbers[1])
            if usable and (child in self._links or len(self._links) < _MAX_FRAMES):
                link = _Link(None if static else stamp_of(stamped), parent, *numbers)
                self._links.setdefault(child, deque(maxlen=_KEPT)).append(link)

    def lookup(
        self, target: str, source: str, stamp: int, max_age: float = math.inf
    ) -> Floats | None:
        """(4, 4) from `source` to `target`, by each link's latest value up to `stamp`.

        None if they are not linked, or only through a link more than `max_age` [ns] away in time.
        """
        for (target_twin, to_target), (source_twin, from_source) in product(
            twins(target), twins(source)
        ):
            if (link := self._link(target_twin, source_twin, stamp, max_age)) is not None:
                return to_target @ link @ from_source
        return None

    def are_fixed_together(self, first: str, second: str) -> bool:
        """They are the same, or linked by static transforms alone."""
        return self.lookup(first, second, stamp=0, max_age=0) is not None

    def _link(self, target: str, source: str, stamp: int, max_age: float) -> Floats | None:
        up, down = self._ancestry(source, stamp, max_age), self._ancestry(target, stamp, max_age)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            return None
        return np.linalg.inv(_compose(down[common])) @ _compose(up[common])

    def _ancestry(self, frame: str, stamp: int, max_age: float) -> dict[str, list[_Link]]:
        frame = frame.lstrip("/")
        chains: dict[str, list[_Link]] = {frame: []}
        for _ in range(_MAX_DEPTH):
            if not (links := self._links.get(frame)):
                break
            link = next((k for k in reversed(links) if (k.stamp or 0) <= stamp), links[0])
            if link.parent in chains or (link.stamp and abs(stamp - link.stamp) > max_age):
                break
            chains[link.parent] = [*chains[frame], link]
            frame = link.parent
        return chains


def _compose(chain: list[_Link]) -> Floats:
    matrix: Floats = np.eye(4)
    for link in chain:
        matrix = _matrix(link) @ matrix
    return matrix


@lru_cache(maxsize=256)  # the cameras' mountings are asked for in every frame
def _matrix(link: _Link) -> Floats:
    return rigid(Rotation.from_quat(link.quaternion).as_matrix(), link.translation)

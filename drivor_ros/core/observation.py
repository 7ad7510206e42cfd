"""What goes into the network and what comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.errors import InputError

CAMERAS = ("front", "back", "left", "right")
SUB_SCORES = ("collision", "drivable_area", "direction", "ttc", "progress", "comfort")
POSE_COUNT = 8
POSE_INTERVAL = 0.5  # [s]
EGO_SIZE = 11
PIXEL_MEAN = (0.485, 0.456, 0.406)  # RGB, of full scale
PIXEL_DEVIATION = (0.229, 0.224, 0.225)


class Command(StrEnum):
    """In the order of the network's one-hot input."""

    LEFT = "left"
    STRAIGHT = "straight"
    RIGHT = "right"
    UNKNOWN = "unknown"

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(text.strip().lower())
        except ValueError:
            raise InputError(f"{text[:40]!r} is not a command; use {', '.join(cls)}") from None


class Encoded(NamedTuple):
    """What the encoder has made of a frame's images."""

    tokens: Floats  # (cameras x registers, width)
    timings: Mapping[str, float]  # [s] by stage


@dataclass(frozen=True)
class Observation:
    """One moment, seen from the rear axle: x forward, y left."""

    images: Mapping[str, Image]  # by camera name, of any size
    velocity: tuple[float, float]  # [m/s]
    acceleration: tuple[float, float]  # [m/s²]
    command: Command
    encoded: Encoded | None = None  # if the images were encoded as they were decoded

    def __post_init__(self) -> None:
        for name, pair in ("velocity", self.velocity), ("acceleration", self.acceleration):
            if np.shape(pair) != (2,) or not np.isfinite(pair).all():
                raise InputError(f"{name} must be two finite numbers (x, y), not {pair}")
        for name, image in self.images.items():
            if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
                raise InputError(
                    f"the {name} image must be (height, width, 3) uint8 RGB, "
                    f"not {image.shape} {image.dtype}"
                )

    def images_of(self, cameras: Sequence[str]) -> list[Image]:
        if missing := [name for name in cameras if name not in self.images]:
            raise InputError(f"the network needs an image from: {', '.join(missing)}")
        return [self.images[name] for name in cameras]

    def ego_vector(self) -> NDArray[np.float32]:
        own_pose = (0.0, 0.0, 0.0)
        one_hot = [self.command == command for command in Command]
        return np.array([*own_pose, *self.velocity, *self.acceleration, *one_hot], np.float32)


class Searched(NamedTuple):
    """What the search found: one more candidate."""

    poses: Floats  # (8, 3)
    logits: Floats  # (6,)


@dataclass(frozen=True)
class Proposals:
    """The network's output, before any weight or guard acts."""

    candidates: Floats  # (N, 8, 3): x [m], y [m], heading [rad] at 0.5, 1.0 ... 4.0 s
    logits: Floats  # (N, 6), in the order of SUB_SCORES
    scene_tokens: Floats  # (cameras x registers, width)
    timings: Mapping[str, float] = field(default_factory=dict)  # [s] by stage
    searched: Searched | None = None

    def with_searched(self) -> tuple[Floats, Floats]:
        """The candidates and their logits, with what the search found last."""
        if self.searched is None:
            return self.candidates, self.logits
        poses, logits = self.searched
        return np.concatenate([self.candidates, poses[None]]), np.vstack([self.logits, logits])

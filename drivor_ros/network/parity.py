"""How far one back end's output is from another's, and a scene to measure it on."""

from dataclasses import astuple, dataclass
from typing import Self

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Command, Observation, Proposals


def token_error(found: Floats, reference: Floats) -> float:
    """The L2 norm of the difference, over that of the reference."""
    return float(np.linalg.norm(found - reference) / np.linalg.norm(reference))


@dataclass(frozen=True)
class Deviation:
    scene_tokens: float  # see `token_error`
    position: float  # [m] largest
    logit: float  # largest

    @classmethod
    def between(cls, found: Proposals, reference: Proposals) -> Self:
        distances = np.linalg.norm((found.candidates - reference.candidates)[..., :2], axis=-1)
        return cls(
            token_error(found.scene_tokens, reference.scene_tokens),
            float(distances.max()),
            float(np.abs(found.logits - reference.logits).max()),
        )

    def within(self, allowed: "Deviation") -> bool:
        """False for NaN."""
        return bool(np.less_equal(astuple(self), astuple(allowed)).all())

    def __str__(self) -> str:
        return f"tokens {self.scene_tokens:.2%}, {self.position:.3f} m, logits {self.logit:.3f}"


ALLOWED_IN_FP32 = Deviation(0.003, 0.01, 0.03)
ALLOWED_IN_16_BITS = Deviation(0.025, 0.12, 0.3)


def allowed_in(precision: str) -> Deviation:
    return ALLOWED_IN_FP32 if precision == "fp32" else ALLOWED_IN_16_BITS


def probe(cameras: tuple[str, ...], size: tuple[int, int], seed: int = 0) -> Observation:
    """A made-up street. Edges and grain give the network something like a photograph to see."""
    random = np.random.RandomState(seed)  # unlike default_rng, the same in every NumPy
    images = {name: _street(random, size) for name in cameras}
    return Observation(images, (5.0, 0.0), (0.2, 0.0), Command.STRAIGHT)


def _street(random: np.random.RandomState, size: tuple[int, int]) -> Image:
    width, height = size
    bands = np.array([[150, 180, 225], [205, 210, 220], [115, 115, 110], [80, 80, 85]], np.uint8)
    image = cv2.resize(bands[:, None], size)
    for lane_edge in (-0.2, 0.3, 0.7, 1.2):
        start, end = (width // 2, height // 2), (int(lane_edge * width), height)
        cv2.line(image, start, end, (230, 230, 220), max(1, width // 200), cv2.LINE_AA)
    for scale in np.geomspace(0.2, 0.01, 200):
        centre = np.array([random.uniform(0, 1), random.normal(0.42, 0.08)])
        half = random.uniform(0.1, 0.6, 2) * scale
        colour = random.uniform(40, 200) + random.uniform(-35, 35, 3)
        start, end = (np.array([centre - half, centre + half]) * size).astype(int).tolist()
        cv2.rectangle(image, start, end, colour.tolist(), cv2.FILLED)
    grain = random.standard_normal((height // 3 + 1, width // 3 + 1)).astype(np.float32)
    return np.clip(image + 4 * cv2.resize(grain, size)[..., None], 0, 255).astype(np.uint8)

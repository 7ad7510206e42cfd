"""All the work on one camera's picture. It needs nothing of the other cameras."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.jpeg import MOST_HALVINGS, decode_jpeg
from drivor_ros.core.observation import Encoded
from drivor_ros.core.picture import JPEG, Picture
from drivor_ros.core.stopwatch import timed
from drivor_ros.core.warp import Warp

SAMPLES = (160, 96)  # [px] spread over the picture: all that its checks look at
DECODE = "decode"  # the stage before the network's own


@dataclass(frozen=True)
class View:
    image: Image  # what the network is shown, at any size
    samples: Image  # (96, 160, 3) from before the warp
    timings: Mapping[str, float]  # [s] by stage
    tokens: Floats | None = None  # (registers, width), if the encoder has run
    is_reduced: bool = False  # each sample is the mean of several pixels


def develop(picture: Picture, warp: Warp | None) -> View:
    """On the processor. A JPEG is decoded no larger than the warp needs it."""
    timings: dict[str, float] = {}
    with timed(timings, DECODE):
        halvings = min(warp.halvings, MOST_HALVINGS) if warp and picture.layout == JPEG else 0
        rgb = decode_jpeg(picture.data, "RGB", halvings) if halvings else picture.to_rgb()
        image, samples = warp(rgb, halvings) if warp else rgb, samples_of(rgb)
    return View(image, samples, timings, is_reduced=halvings > 0)


def samples_of(image: Image) -> Image:
    return np.asarray(cv2.resize(image, SAMPLES, interpolation=cv2.INTER_NEAREST), np.uint8)


def join_views(views: Sequence[View], seconds: float) -> Encoded | None:
    """They overlap in time, so the `seconds` waited for them are shared out among their stages."""
    tokens = [view.tokens for view in views if view.tokens is not None]
    if not tokens:
        return None
    work = {stage: sum(view.timings[stage] for view in views) for stage in views[0].timings}
    total = sum(work.values())
    shares = {stage: seconds * spent / total for stage, spent in work.items() if stage != DECODE}
    return Encoded(np.concatenate(tokens), shares)

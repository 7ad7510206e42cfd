"""The targets and the two losses."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.planning.scores import COLLISION, DIRECTION
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.scene import Scene

_INDEX = np.arange(POSE_COUNT)
_LONGER = CubicSpline(np.arange(10), np.eye(10))(_INDEX + (_INDEX + 1) * (_INDEX + 2) / 36)


def errors_of(candidates: Tensor, targets: Tensor) -> Tensor:
    """Paths (..., 8, 3) to (...)."""
    return (candidates - targets).abs().sum(dim=-1).mean(dim=-1)


def furthest(paths: Floats) -> Floats:
    """(B, N, 8, 3) to (B, 8, 3)."""
    reaches = np.linalg.norm(paths[:, :, -1, :2], axis=-1)
    return paths[np.arange(len(paths)), reaches.argmax(axis=1)]


def winner_takes_all(candidates: Tensor, target: Tensor, herding: float = 0.0) -> Tensor:
    """Candidates (B, N, 8, 3) and the driven path (B, 8, 3) to the nearest one's error (B,).

    `herding` is the share of the loss that all candidates bear alike.
    """
    errors = errors_of(candidates, target[:, None])
    return errors.min(dim=1).values.lerp(errors.mean(dim=1), herding)


def longer_target(futures: Floats) -> Floats:
    """5 s (B, 10, 3) squeezed into 4 (B, 8, 3). Where a bag ends before that, the plain target."""
    known = np.isfinite(futures).all(axis=(1, 2), keepdims=True)
    return np.where(known, _LONGER @ futures, futures[:, :POSE_COUNT])


def true_sub_scores(
    candidates: Floats, futures: Floats, scenes: Sequence[Scene], vehicle: Vehicle
) -> Floats:
    """(B, N, 6), NaN where a scene cannot tell."""
    both = np.concatenate([futures[:, None, :POSE_COUNT], candidates], axis=1)
    pairs = zip(both, scenes, strict=True)
    return np.array([score(paths, scene, vehicle, 0).sub_scores[1:] for paths, scene in pairs])


def scorer_loss(logits: Tensor, truth: Tensor, fallback: Tensor | None) -> Tensor:
    """A head without a label is held to `fallback`, the starting checkpoint's prediction."""
    labels = truth.clone()
    labels[..., [COLLISION, DIRECTION]] = labels[..., [COLLISION, DIRECTION]].floor()
    # A head's own prediction as its label gives no gradient.
    labels = torch.where(
        labels.isnan(), logits.detach().sigmoid() if fallback is None else fallback, labels
    )
    return binary_cross_entropy_with_logits(logits, labels, reduction="none").sum(dim=-1).mean()

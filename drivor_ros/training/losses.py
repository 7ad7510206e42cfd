"""The targets and the two losses."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.core.teachers import LINE_SPACING, Teachers
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.planning.scores import COLLISION, DIRECTION
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.scene import Scene

_STEERING_WEIGHT = 3.0  # a metre to the side matters more than one ahead
_INDEX = np.arange(POSE_COUNT)
_LONGER = CubicSpline(np.arange(10), np.eye(10))(_INDEX + (_INDEX + 1) * (_INDEX + 2) / 36)


def against_teachers(candidates: Tensor, teachers: Sequence[Teachers]) -> Tensor:
    """Each of the candidates (B, N, 8, 3) is held to its own teacher's line and pace: (B, N).

    An error in the direction of a teacher's leaning costs less, and one against it more. Where the
    network is unsure, the candidates therefore spread out, and the scorer and the rules can choose.
    """
    lines = candidates.new_tensor(np.array([each.lines[each.line_numbers] for each in teachers]))
    distances = candidates.new_tensor(np.array([each.distances for each in teachers]))
    leanings = candidates.new_tensor(np.array([each.leanings for each in teachers]))
    nearest = torch.cdist(candidates[..., :2].detach(), lines[..., :2]).argmin(dim=-1)  # (B, N, 8)
    feet = lines.take_along_dim(nearest[..., None], dim=-2)
    dx, dy, turned = (candidates - feet).unbind(dim=-1)
    cos, sin = feet[..., 2].cos(), feet[..., 2].sin()
    ahead, left = LINE_SPACING * nearest + dx * cos + dy * sin - distances, dy * cos - dx * sin
    errors = torch.stack([ahead, _STEERING_WEIGHT * left], dim=-1)
    costs = (errors.abs() - leanings[:, :, None] * errors).sum(dim=-1)
    return (costs + _STEERING_WEIGHT * (turned.sin().abs() + 1 - turned.cos())).mean(dim=-1)


def winner_takes_all(candidates: Tensor, target: Tensor, herding: float = 0.0) -> Tensor:
    """Candidates (B, N, 8, 3) and the driven path (B, 8, 3) to the nearest one's error (B,).

    `herding` is the share of the loss that all candidates bear alike.
    """
    errors = (candidates - target[:, None]).abs().sum(dim=-1).mean(dim=-1)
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

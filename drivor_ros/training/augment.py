"""Changes to what the network trains on: GridMask (Chen et al., 2020), and varied candidates."""

import numpy as np
import torch
from torch import Tensor

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.inputs.warp import FILL

_ACCELERATIONS = (-2.0, 2.0)  # [m/s²] that a variant adds
_BEND = 0.015  # [1/m] at most


def grid_mask(images: Tensor) -> Tensor:
    """Grey out a lattice of squares, half a random period wide, in images (..., H, W, 3)."""
    height, width = images.shape[-3:-1]
    period = int(torch.randint(2, height, ()))
    rows, columns = (
        (torch.arange(side, device=images.device) + int(torch.randint(period, ()))) % period
        < period // 2
        for side in (height, width)
    )
    return torch.where((rows[:, None] & columns)[..., None], images.new_tensor(FILL), images)


def with_variants(candidates: Floats, share: float) -> Floats:
    """(B, N, 8, 3), of which this share goes slower or faster, and half of those bend aside."""
    chance, pace, bends, bend = torch.rand(4, *candidates.shape[:2], 1).numpy()
    steps = np.diff(candidates[..., :2] @ (1, 1j), prepend=0)
    lengths, middles = np.abs(steps), (np.arange(POSE_COUNT) + 0.5) * POSE_INTERVAL
    gained = np.interp(pace, (0, 1), _ACCELERATIONS) * middles * POSE_INTERVAL
    before, after = np.cumsum(lengths, -1), np.cumsum(np.maximum(lengths + gained, 0), -1)
    variants = _along(candidates, before, after)
    turns = np.where(bends < 0.5, (2 * bend - 1) * _BEND, 0.0) * after
    halfway = turns - np.diff(turns, prepend=0) / 2
    places = np.cumsum(np.diff(variants[..., :2] @ (1, 1j), prepend=0) * np.exp(1j * halfway), -1)
    variants = np.stack([places.real, places.imag, variants[..., 2] + turns], axis=-1)
    return np.where(chance[..., None] < share, variants, candidates).astype(candidates.dtype)


def _along(paths: Floats, distances: Floats, wanted: Floats) -> Floats:
    """Poses at the `wanted` distances along each path, which goes straight on past its end."""
    shares = (wanted[..., None] - np.insert(distances[..., None, :-1], 0, 0, axis=-1)) / np.maximum(
        np.diff(distances, prepend=0)[..., None, :], 1e-6
    )
    poses = np.clip(shares, 0, 1) @ np.diff(paths, axis=-2, prepend=0)
    beyond = np.maximum(wanted - distances[..., -1:], 0)
    return to_parent(poses, beyond[..., None] * (1, 0, 0))

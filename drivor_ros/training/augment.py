"""Changes to what the network trains on: GridMask (Chen et al., 2020), and varied candidates."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.core.warp import FILL

_ACCELERATIONS = (-2.0, 2.0)  # [m/s²] that a variant adds
_MIDDLES = (np.arange(POSE_COUNT) + 0.5) * POSE_INTERVAL  # [s] of the steps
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
    accelerations = np.interp(pace, (0, 1), _ACCELERATIONS)
    curvatures = np.where(bends < 0.5, (2 * bend - 1) * _BEND, 0.0)
    lengths = np.abs(_steps(candidates))  # (B, N, 8) [m]
    new_lengths = np.maximum(lengths + accelerations * _MIDDLES * POSE_INTERVAL, 0)
    distances = np.cumsum(new_lengths, axis=-1)
    variants = _bent(_along(candidates, lengths, distances), curvatures * distances)
    return np.where(chance[..., None] < share, variants, candidates).astype(candidates.dtype)


def _steps(paths: Floats) -> NDArray[np.complex128]:
    """From each pose to the next, as x + 1j y."""
    return np.diff(paths[..., :2] @ (1, 1j), prepend=0)


def _along(paths: Floats, lengths: Floats, wanted: Floats) -> Floats:
    """Poses at the `wanted` distances along each path, which goes straight on past its end."""
    ends = np.cumsum(lengths, axis=-1)
    into_each_step = wanted[..., None] - (ends - lengths)[..., None, :]  # (B, N, wanted, steps)
    shares = np.clip(into_each_step / np.maximum(lengths, 1e-6)[..., None, :], 0, 1)
    poses = shares @ np.diff(paths, axis=-2, prepend=0)
    beyond = np.maximum(wanted - ends[..., -1:], 0)
    return to_parent(poses, beyond[..., None] * (1, 0, 0))


def _bent(paths: Floats, turns: Floats) -> Floats:
    """With so much more heading [rad] at each pose."""
    halfway = turns - np.diff(turns, prepend=0) / 2
    places = np.cumsum(_steps(paths) * np.exp(1j * halfway), axis=-1)
    return np.stack([places.real, places.imag, paths[..., 2] + turns], axis=-1)

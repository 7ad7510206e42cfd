"""GridMask (Chen et al., 2020)."""

import torch
from torch import Tensor

from drivor_ros.inputs.warp import FILL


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

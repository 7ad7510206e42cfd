"""Muon (Jordan et al., 2024): momentum whose singular values are all brought near to 1."""

import math
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Muon):
    """torch's own computes in bf16, which takes ten times as long on a processor without that."""

    def __init__(self, matrices: list[torch.nn.Parameter], rate: float) -> None:
        super().__init__(matrices, rate, adjust_lr_fn="match_rms_adamw")

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        [group] = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - group["momentum"])
            update = _orthogonalised(matrix.grad.lerp(momentum, group["momentum"]), group)
            as_adamw = 0.2 * math.sqrt(max(matrix.shape))  # so that one rate suits both
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * as_adamw)


def _orthogonalised(matrix: Tensor, group: dict[str, Any]) -> Tensor:
    """By Newton-Schulz iterations."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T, group).T
    linear, cubic, quintic = group["ns_coefficients"]
    matrix = matrix / matrix.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix

"""AdamW, as published, or Muon, with which a new network learns in far fewer steps."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.optim.optimizer import Optimizer

from drivor_ros.training.muon import Muon

_LEAST_SIDE = 32  # narrower matrices are inputs and outputs, which Muon does not suit


class _Together(Optimizer):
    """Optimisers of one group each as a single one, which is what Lightning drives."""

    def __init__(self, *parts: Optimizer) -> None:
        self._parts = parts
        super().__init__([part.param_groups[0] for part in parts], {})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for part, group in zip(self._parts, self.param_groups, strict=True):
            part.param_groups, part.state = [group], self.state  # a resume replaces both
            part.step()
        return loss


def make_optimiser(name: str, network: nn.Module, rate: float) -> Optimizer:
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if name == "adamw":
        return torch.optim.AdamW(trainable, rate, foreach=True)
    hidden = {id(p) for p in trainable if p.ndim == 2 and min(p.shape) >= _LEAST_SIDE}
    return _Together(
        Muon([p for p in trainable if id(p) in hidden], rate),
        torch.optim.AdamW([p for p in trainable if id(p) not in hidden], rate, foreach=True),
    )

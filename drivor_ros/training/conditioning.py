"""Lets decoders learn in units of the data's own spread, rather than in metres.

A trajectory's 24 numbers are strongly correlated and span centimetres to tens of metres, which
makes plain gradient descent crawl. The fixed maps added here are merged away after training.
"""

import numpy as np
import torch
from torch import Tensor, nn

from drivor_ros.core.arrays import Floats
from drivor_ros.network.decoder import Decoder

_FLOOR = 0.1  # the least spread assumed in any direction


class _Pair(nn.Sequential):
    """Two linear layers, of which one is fixed."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):  # metres need all of fp32
            first, second = self
            output: Tensor = second(first(input.float()))
        return output

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        first, second = (layer for layer in self if isinstance(layer, nn.Linear))
        weight, bias = second.weight @ first.weight, second.weight @ first.bias + second.bias
        return _fixed(weight.cpu().numpy(), bias.cpu().numpy())


def _fixed(weight: Floats, bias: Floats) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0]).requires_grad_(False)
    layer.weight.copy_(torch.from_numpy(weight))
    layer.bias.copy_(torch.from_numpy(bias))
    return layer


def condition(decoder: Decoder, egos: Floats, futures: Floats, *, trained: bool = False) -> None:
    """From samples of the ego vector (N, 11) and of the driven path (N, 8, 3).

    A `trained` decoder keeps its function; a new one starts out near the mean path.
    """
    paths = futures.reshape(len(futures), -1)
    mean = paths.mean(axis=0)
    variances, axes = np.linalg.eigh((paths - mean).T @ (paths - mean) / len(paths))
    spreads = np.sqrt(np.maximum(variances, 0))
    whiten = axes.T / (spreads + 3 * _FLOOR)[:, None]
    scale = np.diag(1 / np.maximum(egos.std(axis=0), 1.0))

    def pair(layer: nn.Module, weight: Floats, bias: Floats, *, fixed_first: bool) -> _Pair:
        def in_order(learning: nn.Module, fixed: nn.Linear) -> _Pair:
            return _Pair(fixed, learning) if fixed_first else _Pair(learning, fixed)

        if trained:
            inverse = np.linalg.inv(weight)
            layer = in_order(layer, _fixed(inverse, -inverse @ bias)).merged()
        return in_order(layer.requires_grad_(True), _fixed(weight, bias))

    head, embedding = decoder.trajectory_head, decoder.candidate_embedding
    head[-1] = pair(head[-1], axes * (spreads + _FLOOR / 10), mean, fixed_first=False)
    embedding[0] = pair(embedding[0], whiten, -whiten @ mean, fixed_first=True)
    centre = -scale @ egos.mean(axis=0)
    decoder.ego_embedding = pair(decoder.ego_embedding, scale, centre, fixed_first=True)


def is_conditioned(decoder: Decoder) -> bool:
    return isinstance(decoder.ego_embedding, _Pair)


def merge_conditioning(module: nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, _Pair):
            setattr(module, name, child.merged())
        else:
            merge_conditioning(child)

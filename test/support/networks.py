"""Small networks, and made-up network outputs."""

import numpy as np
import torch

from drivor_ros.core.observation import Proposals
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.checkpoint import save_checkpoint
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.network.model import Network

TIMES = np.arange(1, 9) * 0.5
TINY = {
    "image_size": (112, 56),
    "encoder_width": 32,
    "encoder_depth": 2,
    "encoder_heads": 2,
    "lora_rank": 4,
    "scene_registers": 4,
    "decoder_width": 32,
    "decoder_depth": 1,
    "decoder_hidden": 64,
}


def tiny_network(**sizes):
    torch.manual_seed(0)
    network = Network(Architecture(**TINY | sizes)).eval().requires_grad_(False)
    for parameter in network.parameters():  # so that no scale is 1 and no LoRA matrix is 0
        parameter += 0.05 * torch.randn_like(parameter)
    head, zeros = network.decoder.trajectory_head[-1], np.zeros(8)
    modes = [(0.3 * TIMES**2, zeros, zeros), (zeros, 0.25 * TIMES**2, 0.1 * TIMES)]
    modes = torch.tensor(np.array([np.column_stack(mode).ravel() for mode in modes])).float()
    head.weight.copy_(modes.T @ torch.randn(2, head.in_features) / head.in_features**0.5)
    head.bias.copy_(torch.tensor(arc(5.0).ravel()))
    network.decoder.score_heads["collision"][-1].bias += 6
    return network


def save_tiny(path, **sizes):
    save_checkpoint(path, tiny_network(**sizes), CheckpointInfo())
    return path


def arc(speed, acceleration=0.0, curvature=0.0):
    """A candidate that stops rather than reverses."""
    times = np.minimum(TIMES, -speed / acceleration) if acceleration < 0 else TIMES
    along = speed * times + acceleration * times**2 / 2
    turn = curvature * along
    chord = along * np.sinc(turn / (2 * np.pi))
    return np.column_stack([chord * np.cos(turn / 2), chord * np.sin(turn / 2), turn])


def proposals(*candidates, logits=None):
    logits = np.full((len(candidates), 6), 3.0) if logits is None else np.array(logits, float)
    return Proposals(np.array(candidates), logits, np.zeros((1, 1)))

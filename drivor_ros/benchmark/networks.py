"""Networks with seeded weights: they cost what trained ones cost, and need no download."""

from pathlib import Path
from typing import Any

import torch

from drivor_ros.network.architecture import Architecture
from drivor_ros.network.checkpoint import save_checkpoint
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.network.model import Network

SMALL = Architecture(
    image_size=(224, 112),
    encoder_width=64,
    encoder_depth=2,
    encoder_heads=2,
    scene_registers=4,
    decoder_width=64,
    decoder_depth=1,
    decoder_hidden=128,
)


def timing_file(architecture: Architecture, folder: Path) -> str:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = Network(architecture).eval().requires_grad_(False)
    head: Any = network.decoder.trajectory_head[-1]
    head.weight *= 0.1  # candidates near a steady 5 m/s, so that the guard lets them through
    head.bias.zero_()[::3] = 2.5 * torch.arange(1, 9)
    save_checkpoint(path := folder / "seeded.safetensors", network, CheckpointInfo())
    return str(path)

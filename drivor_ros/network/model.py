"""DrivoR (Kirby et al., "Driving on Registers", CVPR 2026)."""

import torch
from torch import Tensor, nn

from drivor_ros.network.architecture import Architecture
from drivor_ros.network.decoder import Decoder
from drivor_ros.network.encoder import Encoder


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        shape = len(architecture.cameras), architecture.scene_registers, architecture.encoder_width
        self.registers = nn.Parameter(1e-6 * torch.randn(1, *shape))
        self.encoder = Encoder(architecture)
        self.decoder = Decoder(architecture)

    def encode(self, images: Tensor) -> Tensor:
        """RGB levels (B, cameras, H, W, 3) to scene tokens (B, cameras x R, D)."""
        registers = self.registers.expand(len(images), -1, -1, -1)
        tokens: Tensor = self.encoder(images.flatten(0, 1), registers.flatten(0, 1))
        return tokens.reshape(len(images), -1, tokens.shape[-1])

    def forward(self, images: Tensor, ego: Tensor) -> tuple[Tensor, Tensor]:
        """Candidates (B, N, 8, 3) and logits (B, N, 6)."""
        candidates, logits = self.decoder(self.encode(images), ego)
        return candidates, logits

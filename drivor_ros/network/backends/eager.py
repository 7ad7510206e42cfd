"""The folded encoder in plain torch: the reference for the fast ones, and a part of CUDA's."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.network.backends.fold import fold
from drivor_ros.network.backends.resize import resize_on
from drivor_ros.network.backends.staged import StagedBackend
from drivor_ros.network.encoder import run_block
from drivor_ros.network.model import Network

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


class EagerEncoder:
    def __init__(
        self, network: Network, device: torch.device, precision: str, *, compiled: bool = False
    ) -> None:
        self._device = device
        self._precision = precision
        self._image_size = network.architecture.image_size
        self._registers = network.registers.detach()[0].to(device)  # (cameras, R, D)
        self.module = fold(network.encoder).to(device, DTYPES[precision])
        if compiled:  # one block, not twelve, is traced at each start
            options: dict[str, Any] = {"compile_threads": 1}
            self.module.run_block = torch.compile(run_block, dynamic=False, options=options)

    def encode_together(self, images: Sequence[Tensor]) -> Tensor:
        registers = self._registers.repeat(len(images) // len(self._registers), 1, 1)
        with self._autocast():
            tokens: Tensor = self.module(torch.stack(list(images)), registers)
        return tokens.flatten(0, 1).float()

    def encode_camera(self, index: int, image: Tensor) -> Tensor:
        with self._autocast():
            tokens: Tensor = self.module(image[None], self._registers[index, None])
        return tokens[0].float()

    @torch.no_grad()
    def attention(self, index: int, image: Image) -> Floats:
        resized = resize_on(self._device, image, self._image_size)
        with self._autocast():
            shares = self.module.attention(resized[None], self._registers[index, None])
        return shares[0].float().cpu().numpy()

    def _autocast(self) -> torch.autocast:
        # The registers are fp32, so the residual stream that they join is fp32 too.
        reduced = self._precision != "fp32"
        return torch.autocast(self._device.type, DTYPES[self._precision], enabled=reduced)


def reference_proposals(network: Network, device: torch.device, scene: Observation) -> Proposals:
    """In true fp32. By default, a GPU's convolutions round to TF32."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return eager_backend(network, device, "fp32").propose(scene)


def eager_backend(network: Network, device: torch.device, precision: str) -> StagedBackend:
    return StagedBackend(network, EagerEncoder(network, device, precision), device)

"""Images to scene tokens: a vision transformer that is read out through per-camera registers."""

from typing import Any

import torch
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from drivor_ros.core.observation import PIXEL_DEVIATION, PIXEL_MEAN
from drivor_ros.network.architecture import Architecture

_FEW_TOKENS = 128  # up to so many, all their attention weights are cheap to keep


class Normalise(nn.Module):
    """(pixel - offset) x scale, for each colour."""

    def __init__(self, offset: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.offset = nn.Buffer(offset, persistent=False)
        self.scale = nn.Buffer(scale, persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        # Whole rows at a time: broadcasting over three colours is several times slower.
        offset, scale = (v.expand(pixels.shape[-2:]).flatten() for v in (self.offset, self.scale))
        return (pixels.flatten(-2) - offset).mul_(scale).view(pixels.shape)


class LoraQkv(nn.Module):
    """A joint query, key and value projection with low-rank updates to query and value."""

    def __init__(self, qkv: nn.Linear, rank: int) -> None:
        super().__init__()
        width = qkv.in_features
        self.qkv = qkv
        self.linear_a_q = nn.Linear(width, rank, bias=False)
        self.linear_b_q = nn.Linear(rank, width, bias=False)
        self.linear_a_v = nn.Linear(width, rank, bias=False)
        self.linear_b_v = nn.Linear(rank, width, bias=False)
        nn.init.zeros_(self.linear_b_q.weight)
        nn.init.zeros_(self.linear_b_v.weight)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(tokens).chunk(3, dim=-1)
        query = query + self.linear_b_q(self.linear_a_q(tokens))
        value = value + self.linear_b_v(self.linear_a_v(tokens))
        return torch.cat([query, key, value], dim=-1)


class Encoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, height = architecture.image_size
        mean, deviation = torch.tensor([PIXEL_MEAN, PIXEL_DEVIATION], device="cpu")
        self.normalise = Normalise(255 * mean, 1 / (255 * deviation))
        self.vit: Any = VisionTransformer(
            img_size=(height, width),
            patch_size=architecture.patch_size,
            embed_dim=architecture.encoder_width,
            depth=architecture.encoder_depth,
            num_heads=architecture.encoder_heads,
            reg_tokens=architecture.backbone_registers,
            no_embed_class=True,  # position embeddings go to the patches only
            init_values=1.0,  # layer scale
            num_classes=0,
        )
        if architecture.lora_rank:
            block: Any
            for block in self.vit.blocks:
                block.attn.qkv = LoraQkv(block.attn.qkv, architecture.lora_rank)
        self.neck = nn.Linear(architecture.encoder_width, architecture.decoder_width)
        self.run_block = run_block  # a back end may put a compiled one here

    def forward(self, images: Tensor, registers: Tensor) -> Tensor:
        """RGB levels (B, H, W, 3) and each image's registers (B, R, D) to tokens (B, R, D')."""
        tokens = self._before_last_block(images, registers)
        # Only the registers are read afterwards, so only they need queries and an MLP.
        tokens = self.run_block(self.vit.blocks[-1], tokens, slice(registers.shape[1]))
        return self.neck(self.vit.norm(tokens))

    def attention(self, images: Tensor, registers: Tensor) -> Tensor:
        """(B, rows, columns): each patch's share of the registers' attention in the last block."""
        query, key, _ = _project(self.vit.blocks[-1], self._before_last_block(images, registers))
        scores = query[:, :, : registers.shape[1]].float() @ key.float().mT / key.shape[-1] ** 0.5
        patches = self.vit.patch_embed
        return (
            scores.softmax(-1)
            .mean((1, 2))[:, -patches.num_patches :]
            .unflatten(1, patches.grid_size)
        )

    def _before_last_block(self, images: Tensor, registers: Tensor) -> Tensor:
        patches = self.vit.patch_embed(self.normalise(images).permute(0, 3, 1, 2))
        tokens = torch.cat([registers, self.vit._pos_embed(patches)], dim=1)  # (B, N, D)
        for block in self.vit.blocks[:-1]:
            tokens = self.run_block(block, tokens, slice(None))
        return tokens


def _project(block: Any, tokens: Tensor) -> tuple[Tensor, ...]:
    """Query, key and value, each (B, heads, N, D / heads)."""
    qkv = block.attn.qkv(block.norm1(tokens)).unflatten(-1, (3, block.attn.num_heads, -1))
    return qkv.permute(2, 0, 3, 1, 4).unbind()


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if query.is_cpu and query.requires_grad:  # torch's 16-bit backward pass is far slower there
        if key.shape[-2] <= _FEW_TOKENS:
            return (query / query.shape[-1] ** 0.5 @ key.mT).softmax(-1) @ value
        with torch.autocast("cpu", enabled=False):
            return scaled_dot_product_attention(query.float(), key.float(), value.float())
    return scaled_dot_product_attention(query, key, value)


def run_block(block: Any, tokens: Tensor, kept: slice) -> Tensor:
    """One of timm's blocks, evaluated for the `kept` tokens only."""
    query, key, value = _project(block, tokens)
    attended = _attend(query[:, :, kept], key, value)
    tokens = tokens[:, kept] + block.ls1(block.attn.proj(attended.transpose(1, 2).flatten(2)))
    return tokens + block.ls2(block.mlp(block.norm2(tokens)))

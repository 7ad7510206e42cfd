"""Merges everything linear into neighbouring weights. The encoder's function is unchanged."""

import copy

import torch
from torch import Tensor, nn

from drivor_ros.network.encoder import Encoder, LoraQkv, Normalise

_MID_GREY = 128.0


@torch.no_grad()
def fold(trained: Encoder) -> Encoder:
    encoder = copy.deepcopy(trained).eval().requires_grad_(False)
    _fold_pixel_statistics(encoder)
    for block in encoder.vit.blocks:
        if isinstance(block.attn.qkv, LoraQkv):
            block.attn.qkv = _merge_lora(block.attn.qkv)
        block.norm1 = _fold_norm(block.norm1, block.attn.qkv)
        block.norm2 = _fold_norm(block.norm2, block.mlp.fc1)
        block.ls1 = _fold_layer_scale(block.ls1.gamma, block.attn.proj)
        block.ls2 = _fold_layer_scale(block.ls2.gamma, block.mlp.fc2)
    encoder.vit.norm = _fold_norm(encoder.vit.norm, encoder.neck)
    return encoder


def _fold_pixel_statistics(encoder: Encoder) -> None:
    # What is left, (level - 128) / 128, is exact in both 16-bit formats.
    convolution, normalise = encoder.vit.patch_embed.proj, encoder.normalise
    weight = convolution.weight * normalise.scale[:, None, None]
    convolution.bias += (weight * (_MID_GREY - normalise.offset)[:, None, None]).sum((1, 2, 3))
    convolution.weight.copy_(weight * _MID_GREY)
    encoder.normalise = Normalise(torch.tensor(_MID_GREY), torch.tensor(1 / _MID_GREY))


def _merge_lora(lora: LoraQkv) -> nn.Linear:
    query, _, value = lora.qkv.weight.chunk(3)
    query += lora.linear_b_q.weight @ lora.linear_a_q.weight
    value += lora.linear_b_v.weight @ lora.linear_a_v.weight
    return lora.qkv


def _fold_norm(norm: nn.LayerNorm, following: nn.Linear) -> nn.LayerNorm:
    following.bias.add_(following.weight @ norm.bias)
    following.weight.mul_(norm.weight)
    return nn.LayerNorm(following.in_features, norm.eps, elementwise_affine=False)


def _fold_layer_scale(scale: Tensor, preceding: nn.Linear) -> nn.Identity:
    preceding.weight.mul_(scale[:, None])
    preceding.bias.mul_(scale)
    return nn.Identity()

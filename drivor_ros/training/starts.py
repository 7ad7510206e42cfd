"""The network that training starts from, and which of its weights may change."""

import re
from typing import Any, NamedTuple

import timm
from timm.layers.drop import DropPath
from torch import nn

from drivor_ros.errors import SettingsError
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.decoder import Block
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.network.model import Network
from drivor_ros.training.recipe import Recipe

SMALL = Architecture(
    image_size=(160, 64),
    patch_size=16,
    encoder_width=96,
    encoder_depth=3,
    encoder_heads=3,
    backbone_registers=0,
    lora_rank=0,
    scene_registers=4,
    candidates=16,
    decoder_width=96,
    decoder_depth=2,
    decoder_heads=2,
    decoder_hidden=192,
)
_DINOV2 = "vit_small_patch14_reg4_dinov2.lvd142m"


class Start(NamedTuple):
    network: Network
    info: CheckpointInfo
    trained: bool  # whether its decoders have learnt anything


def starting_point(recipe: Recipe, sizes: dict[str, Any]) -> Start:
    """`sizes` change the architecture of a network that starts from scratch."""
    if recipe.start == "scratch":
        architecture = Architecture(**SMALL.model_dump() | sizes)
        info = CheckpointInfo(architecture=architecture)
        start = Start(_from_scratch(architecture), info, trained=False)
    elif recipe.start == "dinov2":
        start = Start(_with_dinov2(), CheckpointInfo(), trained=False)
    else:
        checkpoint = load_checkpoint(recipe.start)
        start = Start(checkpoint.network, checkpoint.info, trained=True)
    if recipe.cameras:
        start = _with_cameras(start, re.findall(r"\w+", recipe.cameras.lower()))
    network = start.network.requires_grad_(True)
    # A backbone with LoRA is adapted through that alone.
    if network.architecture.lora_rank and recipe.start != "scratch":
        for name, parameter in network.encoder.vit.named_parameters():
            parameter.requires_grad_(".linear_" in name)
    for module in list(network.modules()):
        if isinstance(module, Block):
            module.drop = nn.Sequential(
                nn.Dropout(recipe.dropout), DropPath(recipe.stochastic_depth)
            )
    return start


def _with_cameras(start: Start, wanted: list[str]) -> Start:
    """Each camera has registers of its own, and the decoders take any number of those."""
    known = start.info.cameras
    if "front" not in wanted or not set(wanted) <= set(known):
        raise SettingsError(f"--cameras must be front and any others of {', '.join(known)}")
    kept = [index for index, name in enumerate(known) if name in wanted]
    cameras = tuple(known[index] for index in kept)
    network = start.network
    network.architecture = network.architecture.model_copy(update={"cameras": cameras})
    network.registers = nn.Parameter(network.registers.detach()[:, kept])
    return start._replace(info=start.info.changed(architecture=network.architecture))


def _from_scratch(architecture: Architecture) -> Network:
    network = Network(architecture)
    # With the usual faint ones, attention needs thousands of steps to tell places apart.
    for embedding in network.encoder.vit.pos_embed, network.registers:
        nn.init.normal_(embedding, std=0.5)
    return network


def _with_dinov2() -> Network:
    network = Network(Architecture())
    size = network.architecture.image_size[::-1]
    weights = timm.create_model(_DINOV2, pretrained=True, img_size=size).state_dict()
    renamed = {name.replace("attn.qkv.", "attn.qkv.qkv."): w for name, w in weights.items()}
    network.encoder.vit.load_state_dict(network.encoder.vit.state_dict() | renamed)
    return network

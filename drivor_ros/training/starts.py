"""The network that training starts from, and which of its weights may change."""

import re
from typing import Any, NamedTuple

import timm
from timm.layers.drop import DropPath
from timm.layers.pos_embed import resample_abs_pos_embed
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
    if recipe.image_size:
        return _student_of(start, recipe)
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


def _student_of(start: Start, recipe: Recipe) -> Start:
    """The whole encoder learns. The decoders stay the teacher's, and so forget nothing."""
    if not start.trained or recipe.cameras:
        raise SettingsError("--image-size needs a checkpoint to start from, with all its cameras")
    teacher = start.network
    old, patch = teacher.architecture.image_size, teacher.architecture.patch_size
    given = re.fullmatch(
        r"\s*(\d{1,5})\s*[x\N{MULTIPLICATION SIGN}]\s*(\d{1,5})\s*", recipe.image_size.lower()
    )
    size = (int(given[1]), int(given[2])) if given else old
    is_smaller = size != old and all(0 < side <= most for side, most in zip(size, old, strict=True))
    if not is_smaller or size[0] % patch or size[1] % patch:
        raise SettingsError(
            f"--image-size must be WIDTHxHEIGHT, in multiples of {patch} and smaller than the "
            f"checkpoint's {old[0]}x{old[1]}, not {recipe.image_size!r:.40}"
        )
    student = Network(teacher.architecture.model_copy(update={"image_size": size}))
    places = resample_abs_pos_embed(
        teacher.encoder.vit.pos_embed,
        new_size=student.encoder.vit.patch_embed.grid_size,
        old_size=teacher.encoder.vit.patch_embed.grid_size,
        num_prefix_tokens=0,
    )
    student.load_state_dict(teacher.state_dict() | {"encoder.vit.pos_embed": places})
    student.decoder.requires_grad_(False)
    return Start(student, start.info.changed(architecture=student.architecture), trained=True)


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

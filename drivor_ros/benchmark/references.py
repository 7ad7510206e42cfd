"""What the runtime is measured against: plain PyTorch, and the hardware's limit."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
import PIL.Image
import timm
import torch

from drivor_ros.benchmark.timing import seconds
from drivor_ros.core.observation import Observation
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.backends.eager import DTYPES
from drivor_ros.network.model import Network


def encoder_flop(architecture: Architecture) -> float:
    """Of the matrix products that cannot be avoided in one frame."""
    width, kept = architecture.encoder_width, architecture.scene_registers
    pixels = architecture.image_size[0] * architecture.image_size[1]
    tokens = pixels // architecture.patch_size**2 + 1 + architecture.backbone_registers + kept

    def block(queries: int) -> int:  # multiply-adds
        return 2 * tokens * width**2 + 10 * queries * width**2 + 2 * queries * tokens * width

    blocks = (architecture.encoder_depth - 1) * block(tokens) + block(kept)
    return 2.0 * len(architecture.cameras) * (3 * pixels * width + blocks)


def matrix_product_rate(device: torch.device, precision: str) -> float:
    """[FLOP/s] the best of several large products."""
    side = 8192 if device.type == "cuda" else 3072
    matrix = torch.randn(side, side, device=device).to(DTYPES[precision])
    return 2 * side**3 / min(seconds(lambda: (matrix @ matrix)[0, 0].item()) for _ in range(8))


def timm_baseline(architecture: Architecture, device: torch.device) -> Callable[[], object]:
    """timm's ViT alone, in eager fp32, on images that are already prepared."""
    vit, images = _timms_vit(architecture).to(device), _prepared_images(architecture).to(device)
    return torch.inference_mode()(lambda: vit(images)[0, 0].item())


def timm_on_openvino(
    architecture: Architecture, precision: str, cores: int
) -> Callable[[], object]:
    """The same ViT, converted as it is, in our precision and on as many cores."""
    from drivor_ros.network.backends import cpu

    images = _prepared_images(architecture)
    options = cpu.options_for(precision, cores, streams=1)
    model = cpu.compile_module(_timms_vit(architecture), (images,), options)
    return partial(model.create_infer_request().infer, [images.numpy()])


def _timms_vit(architecture: Architecture) -> torch.nn.Module:
    width, height = architecture.image_size
    vit = timm.create_model(
        "vit_small_patch14_reg4_dinov2",
        img_size=(height, width),
        patch_size=architecture.patch_size,
        embed_dim=architecture.encoder_width,
        depth=architecture.encoder_depth,
        num_heads=architecture.encoder_heads,
    )
    return vit.eval()


def _prepared_images(architecture: Architecture) -> torch.Tensor:
    width, height = architecture.image_size
    return torch.randn(len(architecture.cameras), 3, height, width)


def authors_way(
    network: Network, device: torch.device, observation: Observation, *, compiled: bool = False
) -> Callable[[], object]:
    """Pillow, then the unfolded network: in eager fp32, or under autocast and `torch.compile`."""
    architecture = network.architecture
    model = copy.deepcopy(network).to(device)
    forward = torch.compile(model) if compiled else model
    ego = torch.from_numpy(observation.ego_vector())[None]

    @torch.inference_mode()
    def run() -> object:
        pictures = (PIL.Image.fromarray(observation.images[name]) for name in architecture.cameras)
        images = np.stack(
            [np.asarray(picture.resize(architecture.image_size)) for picture in pictures]
        )
        with torch.autocast(device.type, enabled=compiled):
            return forward(torch.from_numpy(images)[None].to(device), ego.to(device))[1].cpu()

    return run

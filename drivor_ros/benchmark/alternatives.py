"""Other ways to run each stage on a GPU, beside the ways in use."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend

from drivor_ros.benchmark.timing import repeated
from drivor_ros.core.arrays import Image
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.errors import first_line
from drivor_ros.inputs.images import decode_file
from drivor_ros.network.backends.cuda import Graph
from drivor_ros.network.backends.eager import EagerEncoder
from drivor_ros.network.backends.resize import resize_on
from drivor_ros.network.engine import Engine
from drivor_ros.network.parity import probe
from drivor_ros.pipeline.inference import add_search
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.ros.messages.sensors import encode_jpeg
from drivor_ros.settings.schema import Settings

Action = Callable[[], object]


@torch.no_grad()
def measure_alternatives(engine: Engine, frames: int) -> dict[str, Any]:
    """One that this GPU or torch cannot run is reported as such, and the rest go on."""
    scene = probe(engine.checkpoint.network.architecture.cameras, (1920, 1080), seed=1)
    jpegs = [np.frombuffer(encode_jpeg(i, 95), np.uint8).copy() for i in scene.images.values()]
    batch = [scene] * engine.batch_size
    # Each prepares its action, which may already fail.
    ways: dict[str, Callable[[], Action]] = {
        "encoder, cuDNN attention": partial(_encoder, engine, scene, SDPBackend.CUDNN_ATTENTION),
        "encoder, flash attention": partial(_encoder, engine, scene, SDPBackend.FLASH_ATTENTION),
        "encoder, torch.compile": partial(_encoder, engine, scene, None),
        # The most that starting on arrival could save is all but the last camera's share of this.
        "upload and resize": lambda: partial(_upload, engine, scene),
        "JPEG on one CPU thread": lambda: partial(_decode_all, jpegs),
        "JPEG on the device": partial(_device_jpeg, jpegs, engine.device),
        f"{len(batch)} frames in turn": lambda: partial(_in_turn, engine, batch),
        f"{len(batch)} frames in a batch": lambda: partial(_in_a_batch, engine, batch),
        "search": partial(_search, engine, scene),
        "attention view": lambda: partial(engine.attention, scene.images),
    }
    result: dict[str, Any] = {}
    for name, prepare in ways.items():
        try:
            result[name] = repeated(partial(_to_the_end, prepare(), engine.device), frames)
        except Exception as error:
            result[name] = f"not available: {first_line(error)}"
    return result


def _to_the_end(action: Action, device: torch.device) -> None:
    action()
    torch.get_device_module(device).synchronize(device)


def _upload(engine: Engine, scene: Observation) -> list[Tensor]:
    size = engine.checkpoint.info.image_size
    return [resize_on(engine.device, image, size) for image in scene.images.values()]


def _encoder(engine: Engine, scene: Observation, attention: SDPBackend | None) -> Action:
    """All cameras in one graph. Without `attention`, compiled, with the usual choice of that."""
    with torch.cuda.device(engine.device):
        encoder = EagerEncoder(engine.checkpoint.network, engine.device, engine.precision)
        encode = partial(encoder.encode_together, _upload(engine, scene))
        if attention is not None:
            return Graph(encode, [attention]).replay
        encoder.module = torch.compile(encoder.module)  # type: ignore[assignment]
        return Graph(encode).replay


def _decode_all(jpegs: list[Any]) -> list[Image]:
    return [decode_file(jpeg) for jpeg in jpegs]


def _in_turn(engine: Engine, scenes: list[Observation]) -> list[Proposals]:
    return [engine.propose(scene) for scene in scenes]


def _in_a_batch(engine: Engine, scenes: list[Observation]) -> list[Proposals]:
    finish = engine.start_batch(scenes)
    return finish()


def _device_jpeg(jpegs: list[Any], device: torch.device) -> Action:
    from torchvision.io import decode_jpeg  # which torchvision means to remove

    return partial(decode_jpeg, list(map(torch.from_numpy, jpegs)), device=device)


def _search(engine: Engine, scene: Observation) -> Action:
    proposals, settings = engine.propose(scene), Settings().updated({"search": True})
    choose(proposals, Context(scene.velocity[0]), settings)  # else there would be no search to time
    return partial(add_search, proposals, engine, scene, settings)

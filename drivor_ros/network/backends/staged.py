"""A back end that runs the stages in turn: resize, any encoder, and the decoders in torch."""

import copy
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.stopwatch import timed
from drivor_ros.network.backend import Backend
from drivor_ros.network.backends.resize import resize_on
from drivor_ros.network.model import Network

PendingBatch = Callable[[], list[Proposals]]  # waits for the device


class BatchBackend(Backend, Protocol):
    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        """Throughput in place of latency. A GPU works on until the result is asked for."""


class ImageEncoder(Protocol):
    def encode(self, images: Sequence[Tensor]) -> Tensor:
        """The resized images of whole frames, frame by frame, to scene tokens (images x R, D)."""


class StagedBackend:
    def __init__(self, network: Network, encoder: ImageEncoder, device: torch.device) -> None:
        self._architecture = network.architecture
        self._encoder = encoder
        self._device = device
        self.decoder = copy.deepcopy(network.decoder).eval().to(device)

    @torch.no_grad()
    def propose(self, observation: Observation) -> Proposals:
        timings: dict[str, float] = {}
        with timed(timings, "resize"):
            resized = self._resize(observation.images_of(self._architecture.cameras))
        with timed(timings, "encoder"):
            scene = self._encoder.encode(resized)
        with timed(timings, "decoder"):
            ego = torch.from_numpy(observation.ego_vector()).to(self._device)
            candidates, logits = self.decoder(scene[None], ego[None])
        return Proposals(_array(candidates[0]), _array(logits[0]), _array(scene), timings)

    @torch.no_grad()
    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        count, whole = len(observations), {"batch": 0.0}
        with timed(whole, "batch"):
            # The egos go first, since an upload waits for the GPU.
            egos = np.stack([observation.ego_vector() for observation in observations])
            egos_on_device = torch.from_numpy(egos).to(self._device)
            cameras = self._architecture.cameras
            images = [image for each in observations for image in each.images_of(cameras)]
            scenes = self._encoder.encode(self._resize(images)).unflatten(0, (count, -1))
            outputs = *self.decoder(scenes, egos_on_device), scenes

        def finish() -> list[Proposals]:
            with timed(whole, "batch"):
                candidates, logits, tokens = map(_array, outputs)
            share = {"batch": whole["batch"] / count}
            return [Proposals(candidates[k], logits[k], tokens[k], share) for k in range(count)]

        return finish

    @torch.no_grad()
    def score(self, scene_tokens: Floats, ego: Floats, candidates: Floats) -> Floats:
        inputs = (
            torch.tensor(array[None], dtype=torch.float32, device=self._device)
            for array in (candidates, scene_tokens, ego)
        )
        return _array(self.decoder.score(*inputs)[0])

    def _resize(self, images: Sequence[Image]) -> list[Tensor]:
        return [resize_on(self._device, image, self._architecture.image_size) for image in images]


def _array(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy()

"""A back end that runs the stages in turn: OpenCV, the resize, any encoder, and the decoders."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Encoded, Observation, Proposals
from drivor_ros.core.picture import Picture
from drivor_ros.core.stopwatch import timed
from drivor_ros.core.view import View, develop, join_views
from drivor_ros.core.warp import Warp
from drivor_ros.network.backends.resize import resize_on
from drivor_ros.network.model import Network

PendingBatch = Callable[[], list[Proposals]]  # waits for the device


class ImageEncoder(Protocol):
    def encode_camera(self, index: int, image: Tensor) -> Tensor:
        """A resized image to its tokens (R, D)."""

    def encode_together(self, images: Sequence[Tensor]) -> Tensor:
        """The resized images of whole frames, frame by frame, to tokens (images x R, D)."""


class StagedBackend:
    """A platform replaces `look` and `decode` where it has faster ones."""

    def __init__(self, network: Network, encoder: ImageEncoder, device: torch.device) -> None:
        self._architecture = network.architecture
        self._encoder = encoder
        self._device = device
        self._decoder = copy.deepcopy(network.decoder).eval().to(device)
        self.warnings: list[str] = []  # why some part runs in a slower mode

    @torch.no_grad()
    def look(self, camera: str, picture: Picture, warp: Warp | None) -> View:
        view = develop(picture, warp)
        timings = dict(view.timings)
        with timed(timings, "resize"):
            resized = resize_on(self._device, view.image, self._architecture.image_size)
        with timed(timings, "encoder"):
            index = self._architecture.cameras.index(camera)
            tokens = _array(self._encoder.encode_camera(index, resized))
        return replace(view, tokens=tokens, timings=timings)

    @torch.no_grad()
    def decode(self, scene_tokens: Floats, ego: Floats) -> tuple[Floats, Floats]:
        """The candidates and their logits."""
        candidates, logits = self._decoder(*self._as_a_batch(scene_tokens, ego))
        return _array(candidates[0]), _array(logits[0])

    def propose(self, observation: Observation, pool: Executor | None = None) -> Proposals:
        """With a `pool`, the cameras are encoded side by side."""
        encoded = observation.encoded or self._encode(observation, pool)
        timings = dict(encoded.timings)
        with timed(timings, "decoder"):
            candidates, logits = self.decode(encoded.tokens, observation.ego_vector())
        return Proposals(candidates, logits, encoded.tokens, timings)

    @torch.no_grad()
    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        """Throughput in place of latency. A GPU works on until the result is asked for."""
        count, whole = len(observations), {"batch": 0.0}
        with timed(whole, "batch"):
            # The egos go first, since an upload waits for the GPU.
            egos = np.stack([observation.ego_vector() for observation in observations])
            egos_on_device = torch.from_numpy(egos).to(self._device)
            cameras, size = self._architecture.cameras, self._architecture.image_size
            images = [image for each in observations for image in each.images_of(cameras)]
            resized = [resize_on(self._device, image, size) for image in images]
            scenes = self._encoder.encode_together(resized).unflatten(0, (count, -1))
            outputs = *self._decoder(scenes, egos_on_device), scenes

        def finish() -> list[Proposals]:
            with timed(whole, "batch"):
                candidates, logits, tokens = map(_array, outputs)
            share = {"batch": whole["batch"] / count}
            return [Proposals(candidates[k], logits[k], tokens[k], share) for k in range(count)]

        return finish

    @torch.no_grad()
    def score(self, scene_tokens: Floats, ego: Floats, candidates: Floats) -> Floats:
        return _array(self._decoder.score(*self._as_a_batch(candidates, scene_tokens, ego))[0])

    def _encode(self, observation: Observation, pool: Executor | None) -> Encoded:
        cameras, timings = self._architecture.cameras, {"all": 0.0}
        pictures = map(Picture.of, observation.images_of(cameras))
        for_each = pool.map if pool else map
        with timed(timings, "all"):
            views = list(for_each(self.look, cameras, pictures, [None] * len(cameras)))
        encoded = join_views(views, timings["all"])
        assert encoded is not None
        return encoded

    def _as_a_batch(self, *arrays: Floats) -> list[Tensor]:
        return [torch.tensor(a[None], dtype=torch.float32, device=self._device) for a in arrays]


def _array(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy()

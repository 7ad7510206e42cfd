"""Chooses a back end for a checkpoint, checks it, and runs it."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import torch

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.picture import Picture
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.threads import camera_pool, usable_cores
from drivor_ros.core.view import View
from drivor_ros.core.warp import Warp
from drivor_ros.errors import EngineError, first_line
from drivor_ros.network.backends import cache
from drivor_ros.network.backends.eager import EagerEncoder, reference_proposals
from drivor_ros.network.backends.mode import Mode
from drivor_ros.network.backends.staged import PendingBatch, StagedBackend
from drivor_ros.network.checkpoint import Checkpoint, load_checkpoint
from drivor_ros.network.devices import choose_device
from drivor_ros.network.parity import Deviation, allowed_in, probe
from drivor_ros.settings.schema import Settings

_log = logging.getLogger(__name__)


class Engine:
    """A `Backend` for a checkpoint, run in the fastest mode that the device gets right."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str = "auto",
        precision: str = "auto",
        threads: int = 0,
    ) -> None:
        self.checkpoint = checkpoint
        self.device, unused_gpu = choose_device(device)
        self.cores = usable_cores(threads)
        if threads:
            torch.set_num_threads(self.cores)
        self._platform = platform(self.device)
        self.hardware: str = self._platform.describe(self.device)
        self._shortcomings: list[Problem] = []
        if unused_gpu:
            self._warn(Cause.GPU_UNUSED, unused_gpu)
        self.mode, self._backend = self._first_that_works(self._modes(precision))
        self.precision = self.mode.precision
        for warning in self._backend.warnings:
            self._warn(Cause.SLOWER_MODE, warning)

    @property
    def warnings(self) -> list[Problem]:
        return [*self._shortcomings, *self.checkpoint.info.warnings]

    def __str__(self) -> str:
        return f"{self._platform.NAME} {self.mode} on {self.hardware}"

    def look(self, camera: str, picture: Picture, warp: Warp | None) -> View:
        return self._backend.look(camera, picture, warp)

    def propose(self, observation: Observation) -> Proposals:
        return self._backend.propose(observation, camera_pool(self.cores))

    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        return self._backend.start_batch(observations)

    def score(self, scene_tokens: Floats, ego: Floats, candidates: Floats) -> Floats:
        return self._backend.score(scene_tokens, ego, candidates)

    def attention(self, images: Mapping[str, Image]) -> dict[str, Floats]:
        """Where each camera's registers look. A pass of its own, so that plans never pay for it."""
        names = enumerate(self.checkpoint.info.cameras)
        return {name: self._explainer.attention(index, images[name]) for index, name in names}

    @cached_property
    def _explainer(self) -> EagerEncoder:
        precision = self.precision if self.device.type == "cuda" else "fp32"
        return EagerEncoder(self.checkpoint.network, self.device, precision)

    def _modes(self, precision: str) -> list[Mode]:
        native = self._platform.precisions(self.device)
        if precision not in ("auto", *native):
            raise EngineError(
                f"{self.hardware} cannot run {precision} natively; "
                f"set precision to auto, {' or '.join(native)}"
            )
        if precision != "auto":
            return self._platform.modes(precision)
        # The simulator's is small, and in fp32 drives alike on every machine.
        if self.checkpoint.info.simulator_only or native[0] == "fp32":
            return self._platform.modes("fp32")
        return self._platform.modes(native[0]) + self._platform.modes("fp32")

    def _first_that_works(self, modes: list[Mode]) -> tuple[Mode, StagedBackend]:
        for mode, following in zip(modes, [*modes[1:], None], strict=True):
            try:
                return mode, self._build(mode)
            except EngineError as error:
                fault = str(error)
            except Exception as error:  # a compiler, cuDNN or a driver can raise anything
                fault = f"{mode} fails: {first_line(error)}"
            if following:
                self._warn(Cause.SLOWER_MODE, f"{fault}; going on in {following}")
        raise EngineError(f"on {self.hardware}, {fault}")

    def _build(self, mode: Mode) -> StagedBackend:
        conditions = self.hardware, self._platform.versions(), torch.__version__, str(mode)
        stem = cache.entry(self.checkpoint.sha256, *conditions)
        backend: StagedBackend = self._platform.build(
            self.checkpoint.network, self.device, mode, stem.with_suffix(".compiled"), self.cores
        )
        if mode.is_plain:
            return backend
        if self._platform.IS_SLOW_TO_CHECK:
            deviation = self._compare_once(backend, mode, stem.with_suffix(".verdict"))
        else:
            deviation = self._compare_with_fp32(backend)
        allowed = allowed_in(mode.precision)
        if not deviation.within(allowed):
            raise EngineError(f"{mode} differs from fp32 by {deviation}, beyond {allowed}")
        return backend

    def _compare_once(self, backend: StagedBackend, mode: Mode, file: Path) -> Deviation:
        if (verdict := cache.recall(file)) is None:
            _log.info("checking %s against fp32, once for this checkpoint and machine", mode)
            verdict = json.dumps(asdict(self._compare_with_fp32(backend))).encode()
            cache.remember(file, verdict)
        return Deviation(**json.loads(verdict))

    def _compare_with_fp32(self, backend: StagedBackend) -> Deviation:
        network = self.checkpoint.network
        scene = probe(network.architecture.cameras, network.architecture.image_size)
        reference = reference_proposals(network, self.device, scene)
        return Deviation.between(backend.propose(scene, camera_pool(self.cores)), reference)

    def _warn(self, cause: Cause, detail: str) -> None:
        self._shortcomings.append(problem := Problem(cause, detail))
        _log.warning("%s", problem)


def load_engine(settings: Settings) -> Engine:
    checkpoint = load_checkpoint(settings.checkpoint)
    return Engine(checkpoint, settings.device, settings.precision, settings.threads)


shared_engine = lru_cache(maxsize=1)(load_engine)  # for a process that runs many jobs


def platform(device: torch.device) -> ModuleType:
    """`backends.cpu` or `backends.cuda`: a machine needs only its own one's libraries."""
    return import_module(f"drivor_ros.network.backends.{device.type}")

"""Chooses a back end for a checkpoint, checks it, and runs it."""

import json
import logging
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, lru_cache
from importlib import import_module
from types import ModuleType

import torch

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.errors import EngineError
from drivor_ros.network.backends import cache
from drivor_ros.network.backends.eager import EagerEncoder, eager_backend
from drivor_ros.network.backends.staged import BatchBackend, PendingBatch
from drivor_ros.network.checkpoint import Checkpoint, load_checkpoint
from drivor_ros.network.parity import ALLOWED_IN_16_BITS, Deviation, probe
from drivor_ros.settings.schema import Settings

_log = logging.getLogger(__name__)


class Engine:
    """A `Backend` for a checkpoint, on the best that the device has. Calls take turns."""

    def __init__(self, checkpoint: Checkpoint, device: str = "auto", precision: str = "auto"):
        self.checkpoint = checkpoint
        self.device = choose_device(device)
        self.warning = ""  # why the fastest precision is not in use
        self.batch_size = 4 if self.device.type == "cuda" else 1  # frames, where they can wait
        self._lock = threading.Lock()
        self._platform = platform(self.device)
        self.hardware: str = self._platform.describe(self.device)
        native = self._platform.precisions(self.device)
        if precision not in ("auto", *native):
            raise EngineError(
                f"{self.hardware} cannot run {precision} natively; "
                f"set precision to auto, {' or '.join(native)}"
            )
        if precision == "auto" and checkpoint.info.simulator_only:
            precision = "fp32"  # it is small, and then drives alike on every machine
        self.precision = native[0] if precision == "auto" else precision
        try:
            self._backend = self._build(self.precision)
        except EngineError as error:
            if precision != "auto":
                raise
            self.warning, self.precision = str(error), "fp32"
            _log.warning("%s; running in fp32", error)
            self._backend = self._build(self.precision)

    @property
    def warnings(self) -> list[Problem]:
        refused = [Problem(Cause.PRECISION_REFUSED, self.warning)] if self.warning else []
        return [*refused, *self.checkpoint.info.warnings]

    def __str__(self) -> str:
        return f"{self._platform.NAME} {self.precision} on {self.hardware}"

    def propose(self, observation: Observation) -> Proposals:
        with self._lock:
            return self._backend.propose(observation)

    def start_batch(self, observations: Sequence[Observation]) -> PendingBatch:
        with self._lock:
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

    def _build(self, precision: str) -> BatchBackend:
        conditions = self.hardware, self._platform.versions(), torch.__version__, precision
        stem = cache.entry(self.checkpoint.sha256, *conditions)
        backend: BatchBackend = self._platform.build(
            self.checkpoint.network, self.device, precision, stem.with_suffix(".compiled")
        )
        if precision == "fp32":
            return backend
        if (verdict := cache.recall(stem.with_suffix(".verdict"))) is None:
            _log.info("checking %s against fp32, once for this checkpoint and machine", precision)
            verdict = json.dumps(asdict(self._compare_with_fp32(backend))).encode()
            cache.remember(stem.with_suffix(".verdict"), verdict)
        deviation = Deviation(**json.loads(verdict))
        if not deviation.within(ALLOWED_IN_16_BITS):
            raise EngineError(
                f"{precision} differs from fp32 by {deviation}, beyond {ALLOWED_IN_16_BITS}"
            )
        return backend

    def _compare_with_fp32(self, backend: BatchBackend) -> Deviation:
        network = self.checkpoint.network
        scene = probe(network.architecture.cameras, network.architecture.image_size)
        reference = eager_backend(network, self.device, "fp32").propose(scene)
        return Deviation.between(backend.propose(scene), reference)


def load_engine(settings: Settings) -> Engine:
    return Engine(load_checkpoint(settings.checkpoint), settings.device, settings.precision)


shared_engine = lru_cache(maxsize=1)(load_engine)  # for a process that runs many jobs


def platform(device: torch.device) -> ModuleType:
    """`backends.cpu` or `backends.cuda`: a machine needs only its own one's libraries."""
    return import_module(f"drivor_ros.network.backends.{device.type}")


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", name):
        raise EngineError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if name == "cpu":
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0)
    if index >= (count := torch.cuda.device_count()):
        raise EngineError(f"device {name} was asked for, but torch sees {count} CUDA device(s)")
    return torch.device("cuda", index)

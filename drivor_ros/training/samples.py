"""Samples from bags, through the node's own inputs, cached on disk."""

import hashlib
import io
import pickle
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import simplejpeg

from drivor_ros.bags.finding import BagLocation
from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.files import atomic_write, cache_dir, sha256_of, source_digest
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.core.problems import combined
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.backends.resize import as_tensor, resize
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.results import Job
from drivor_ros.ros.messages.sensors import encode_jpeg
from drivor_ros.settings.schema import CHOICE_SETTINGS, Settings
from drivor_ros.training.demonstrations import read_demonstrations
from drivor_ros.world.scene import Scene

_QUALITY = 98  # without chroma subsampling: about a grey level of error, at a tenth of the size
_ENDING = struct.Struct("<QQ")  # of a file: where its index starts, and its own size


class Sample(NamedTuple):
    jpegs: list[bytes]  # at the network's size, in its order
    ego: Floats  # (11,)
    future: Floats  # (10, 3); the last two poses may be NaN
    scene: Scene
    demonstrations: Floats | None  # (candidates, 8, 3)

    def images(self) -> Image:
        return np.stack([simplejpeg.decode_jpeg(jpeg) for jpeg in self.jpegs])


@dataclass(frozen=True)
class SampleCache:
    """How bags become samples."""

    settings: Settings
    checkpoint: CheckpointInfo  # that is being trained
    rate: float
    with_demonstrations: bool = False

    def file_of(self, location: BagLocation) -> Path:
        """The bag's file of samples, which is made if it is not there or not whole."""
        facts = (
            source_digest("."),
            self.settings.model_dump(
                exclude={
                    "checkpoint",
                    "device",
                    "precision",
                    "speed_limit",
                    "follower",
                    *CHOICE_SETTINGS,
                }
            ),
            [sha256_of(file) for file in self.settings.files().values()],
            self.checkpoint.rig,
            self.checkpoint.image_size,
            self.rate,
            self._candidates,
            location.fingerprint(),
        )
        file = cache_dir() / "samples" / hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
        if not _is_whole(file):
            with location.open() as bag, atomic_write(file, overwrite=True) as scratch:
                recording = Recording(bag, self.settings, self.checkpoint, needs_images=True)
                self._write(recording, scratch)
        return file

    @property
    def _candidates(self) -> int:
        """How many need a demonstration."""
        return self.checkpoint.architecture.candidates if self.with_demonstrations else 0

    def _write(self, recording: Recording, path: Path) -> None:
        index = Index(offsets=[0], edges={}, problems={}, warnings={}, labelled=[])
        shown = read_demonstrations(recording.bag, self._candidates) if self._candidates else {}
        with path.open("wb") as file:
            for frame, inputs in recording.frames(self._network_inputs, Window(rate=self.rate)):
                if problem := frame.job.problem:
                    index.problems.setdefault(problem.cause.title, str(problem))
                for warning in combined(frame.job.warnings):
                    index.warnings.setdefault(warning.cause.title, str(warning))
                if not inputs or not frame.scene or frame.future is None:
                    continue
                demonstrations = shown.get(frame.job.stamp)
                if self.with_demonstrations and demonstrations is None:
                    index.problems.setdefault("", "no demonstration has the front image's stamp")
                elif np.isfinite(frame.future[:POSE_COUNT]).all():
                    for polygons in frame.scene.road or ():
                        index.edges[id(polygons.edges)] = polygons.edges
                    jpegs, ego = inputs
                    sample = Sample(jpegs, ego, frame.future, frame.scene, demonstrations)
                    _Pickler(file, index.edges).dump(sample)
                    index.offsets.append(file.tell())
                    index.labelled.append((bool(frame.scene.objects), bool(frame.scene.road)))
            pickle.dump(index, file)
            file.write(_ENDING.pack(index.offsets[-1], file.tell() + _ENDING.size))

    def _network_inputs(self, job: Job) -> tuple[list[bytes], Floats] | None:
        if job.observation is None:
            return None
        images = job.observation.images_of(self.checkpoint.cameras)
        resized = (resize(as_tensor(image), self.checkpoint.image_size) for image in images)
        jpegs = [encode_jpeg(image.numpy(), _QUALITY) for image in resized]
        return jpegs, job.observation.ego_vector()


def _is_whole(file: Path) -> bool:
    if not file.exists() or (size := file.stat().st_size) < _ENDING.size:
        return False
    with file.open("rb") as stream:
        return bool(_read_ending(stream)[1] == size)


def _read_ending(stream: BinaryIO) -> tuple[int, ...]:
    stream.seek(-_ENDING.size, io.SEEK_END)
    return _ENDING.unpack(stream.read())


class Index(NamedTuple):
    offsets: list[int]  # of each sample in the file, and of the index itself
    edges: dict[int, Floats]  # the map's, which all samples share
    problems: dict[str, str]  # an example of each reason why frames gave no sample
    warnings: dict[str, str]  # and of each doubt about those that did
    labelled: list[tuple[bool, bool]]  # whether each sample has objects, and a map


class _Pickler(pickle.Pickler):
    def __init__(self, file: Any, shared: Mapping[int, Floats]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_id(self, item: Any) -> int | None:
        return id(item) if id(item) in self._shared else None


class _Unpickler(pickle.Unpickler):
    shared: Mapping[int, Floats]

    def persistent_load(self, key: int) -> Floats:
        return self.shared[key]


class Drive:
    """One bag's cached samples. The file is our own, so its pickles are trusted."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with file.open("rb") as stream:
            stream.seek(_read_ending(stream)[0])
            self.index: Index = pickle.load(stream)

    def __len__(self) -> int:
        return len(self.index.offsets) - 1

    def __getitem__(self, number: int) -> Sample:
        with self._file.open("rb") as stream:
            stream.seek(self.index.offsets[number])
            reader = _Unpickler(stream)
            reader.shared = self.index.edges
            return reader.load()

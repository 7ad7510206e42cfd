"""Samples from bags, through the node's own inputs, cached on disk."""

import hashlib
import io
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import simplejpeg

from drivor_ros.bags.reader import Bag, fingerprint
from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.files import atomic_write, cache_dir, source_digest
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.evaluation.truth.recording import Recording, Window
from drivor_ros.inputs.collector import Capture
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.backends.resize import as_tensor, resize
from drivor_ros.ros.messages.sensors import encode_jpeg
from drivor_ros.settings.schema import Settings
from drivor_ros.world.scene import Scene

_QUALITY = 98  # without chroma subsampling: about a grey level of error, at a tenth of the size
_SHARED_SIZE = 8  # [bytes] of the pointer at a file's end


class Sample(NamedTuple):
    jpegs: list[bytes]  # at the network's size, in its order
    ego: Floats  # (11,)
    future: Floats  # (10, 3); the last two poses may be NaN
    scene: Scene

    def images(self) -> Image:
        return np.stack([simplejpeg.decode_jpeg(jpeg) for jpeg in self.jpegs])


@dataclass(frozen=True)
class SampleCache:
    """How bags become samples."""

    settings: Settings
    rig: Mapping[str, Camera]
    image_size: tuple[int, int]
    rate: float

    def cache(self, path: Path) -> Path:
        """The bag's file of samples, which is made if need be."""
        code = source_digest(".")
        ignored = {"checkpoint", "device", "precision", "style", "weights", "steadiness", "search"}
        facts = (
            self.settings.model_dump(exclude=ignored),
            dict(self.rig),
            self.image_size,
            self.rate,
        )
        map_file = (
            self.settings.map.file and Path(self.settings.map.file).expanduser().stat().st_mtime
        )
        key = hashlib.sha256(repr((code, facts, map_file, fingerprint(path))).encode()).hexdigest()
        file = cache_dir() / "samples" / key[:32]
        if not file.exists():
            with Bag(path) as bag, atomic_write(file, overwrite=True) as scratch:
                self._write(
                    Recording(bag, self.settings, list(self.rig), needs_images=True), scratch
                )
        return file

    def _write(self, recording: Recording, path: Path) -> None:
        observer = Observer(self.settings, self.rig, self.image_size)

        def process(capture: Capture) -> tuple[list[bytes], Floats]:
            observation = observer.observe(capture)
            images = (resize(as_tensor(observation.images[n]), self.image_size) for n in self.rig)
            return [encode_jpeg(i.numpy(), _QUALITY) for i in images], observation.ego_vector()

        index = Index([0], {}, {}, [])
        with path.open("wb") as file:
            for frame in recording.frames(process, Window(rate=self.rate), lambda _: True):
                if frame.problem:
                    index.problems.setdefault(frame.problem.cause.title, str(frame.problem))
                if not frame.result or not frame.scene or frame.future is None:
                    continue
                if np.isfinite(frame.future[:POSE_COUNT]).all():
                    for polygons in frame.scene.road or ():
                        index.edges[id(polygons.edges)] = polygons.edges
                    _Pickler(file, index.edges).dump(
                        Sample(*frame.result, frame.future, frame.scene)
                    )
                    index.offsets.append(file.tell())
                    index.labelled.append((bool(frame.scene.objects), bool(frame.scene.road)))
            pickle.dump(index, file)
            file.write(index.offsets[-1].to_bytes(_SHARED_SIZE))


class Index(NamedTuple):
    offsets: list[int]  # of each sample in the file, and of the index itself
    edges: dict[int, Floats]  # the map's, which all samples share
    problems: dict[str, str]  # an example of each reason why frames gave no sample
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
            stream.seek(-_SHARED_SIZE, io.SEEK_END)
            stream.seek(int.from_bytes(stream.read()))
            self.index: Index = pickle.load(stream)

    def __len__(self) -> int:
        return len(self.index.offsets) - 1

    def __getitem__(self, number: int) -> Sample:
        with self._file.open("rb") as stream:
            stream.seek(self.index.offsets[number])
            reader = _Unpickler(stream)
            reader.shared = self.index.edges
            return reader.load()

"""What the network trains on, and the files in which it is cached."""

import hashlib
import io
import pickle
import struct
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import simplejpeg

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.files import atomic_write, cache_dir, source_digest
from drivor_ros.core.observation import Proposals
from drivor_ros.core.teachers import Teachers
from drivor_ros.world.scene import Scene

_ENDING = struct.Struct("<QQ")  # of a file: where its index starts, and its own size


class Sample(NamedTuple):
    jpegs: list[bytes]  # at the network's size, in its order
    ego: Floats  # (11,)
    future: Floats  # (10, 3); the last two poses may be NaN
    scene: Scene
    teachers: Teachers | None = None  # one for each candidate
    answer: Proposals | None = None  # for a student, its teacher's

    def images(self) -> Image:
        return np.stack([simplejpeg.decode_jpeg(jpeg) for jpeg in self.jpegs])


class SampleWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.index = Index(offsets=[0], edges={}, problems={}, warnings={}, labelled=[])

    def add(self, sample: Sample) -> None:
        for polygons in sample.scene.road or ():
            self.index.edges[id(polygons.edges)] = polygons.edges
        _Pickler(self._file, self.index.edges).dump(sample)
        self.index.offsets.append(self._file.tell())
        self.index.labelled.append((bool(sample.scene.objects), bool(sample.scene.road)))

    def finish(self) -> None:
        pickle.dump(self.index, self._file)
        self._file.write(_ENDING.pack(self.index.offsets[-1], self._file.tell() + _ENDING.size))


def cached_samples(facts: object, write: Callable[[SampleWriter], None]) -> Path:
    """The file of the samples that depend on these `facts`, made unless it is there and whole."""
    name = hashlib.sha256(repr((source_digest("."), facts)).encode()).hexdigest()[:32]
    file = cache_dir() / "samples" / name
    if not _is_whole(file):
        with atomic_write(file, overwrite=True) as scratch, scratch.open("wb") as stream:
            writer = SampleWriter(stream)
            write(writer)
            writer.finish()
    return file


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


class SampleFile:
    """One drive's cached samples. The file is our own, so its pickles are trusted."""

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

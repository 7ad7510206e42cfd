"""A recording in any of its forms, read as a stream."""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from drivor_ros.bags.compression import zstd
from drivor_ros.bags.definitions import WITH_EARLIER_LAYOUTS
from drivor_ros.bags.salvage import SCANNERS, Topic
from drivor_ros.bags.storage import StorageFile
from drivor_ros.bags.types import earlier_types, standard_types
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import BagError, first_line

METADATA = "metadata.yaml"
_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"
_SPLIT_NUMBER = re.compile(r"(?<=_)(0|[1-9]\d*)(?=\.[^_]+$)")  # the 3 of drive_3.mcap.zstd
_CONVERTERS = (
    "For nuScenes, nuscenes2mcap's files do not fit: use a converter that writes a ROS bag, such "
    "as Foxglove's nuscenes2bag"
)
_MAX_MESSAGE = 1 << 30  # [bytes] unpacked
_IDL_SEPARATOR = "=" * 80 + "\nIDL: "


class Message(NamedTuple):
    topic: str
    time: int  # [ns] when it was logged
    content: Any


def storage_files(path: Path) -> list[Path]:
    """A folder is read by its files, so that a missing or outdated metadata.yaml does no harm."""
    if not path.exists():
        raise BagError(f"{path} does not exist")
    folder = path.parent if path.name == METADATA else path
    files = recordings_among(sorted(folder.iterdir()) if folder.is_dir() else [folder])
    if not files:
        raise BagError(f"{path} is not a bag: expected .mcap, .db3 or .bag files")
    return files


def recordings_among(paths: Sequence[Path]) -> list[Path]:
    def plain(file: Path) -> Path:
        return file.with_name(file.name.removesuffix(".zstd").removesuffix(".active"))

    # A power loss during compression leaves the original too, and macOS a hidden twin.
    return [
        file
        for file in paths
        if plain(file).suffix in SCANNERS
        and not file.is_dir()
        and not file.name.startswith("._")
        and not (file.suffix == ".zstd" and plain(file) in paths)
    ]


class Bag:
    def __init__(self, path: str | Path, parts: Sequence[Path] = ()) -> None:
        """`parts` are its files, if they are not simply those that `path` is or holds."""
        self.path = Path(path).expanduser()
        with ExitStack() as resources:
            files = parts or storage_files(self.path)
            self._files = [StorageFile(file, resources) for file in files]
            foreign = sorted({name for file in self._files for name in file.foreign_encodings})
            if foreign and not any(file.counts for file in self._files):
                raise BagError(
                    f"{self.path} holds {' and '.join(foreign)} messages, not those of ROS 2. "
                    + _CONVERTERS
                )
            if all(file.damaged and not file.counts for file in self._files):
                raise BagError(
                    f"{self.path} cannot be read: it is no recording, or is cut off or damaged "
                    "before its first whole message"
                )
            self._first_split = _first_split(self._files, files[0], resources)
            self._resources = resources.pop_all()
        self._files.sort(key=attrgetter("start"))
        self.counts: Counter[str] = sum((file.counts for file in self._files), Counter())
        topics = {name: topic for file in self._files for name, topic in file.topics.items()}
        if self._first_split:
            for name in _static_transforms(self._first_split):
                self.counts[name] = self._first_split.counts[name]
                topics[name] = self._first_split.topics[name]
        self._lacks_its_start = _is_a_later_split(files) and not _static_transforms(*self._files)
        self.types = {name: topics[name].type for name in sorted(self.counts)}
        self.end = max(file.end for file in self._files)  # [ns]
        self.start = min(self._files[0].start, self.end)
        self._undecodable: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def warnings(self) -> list[str]:
        """What has been found unreadable so far."""
        cut = [f"{file.name} is cut off or damaged" for file in self._files if file.damaged]
        bad = [
            f"{topic} has messages that cannot be decoded" for topic in sorted(self._undecodable)
        ]
        found = [f"{warning}; the readable part is used" for warning in cut + bad]
        if self._first_split:
            found.append(f"The fixed transforms are taken from {self._first_split.name}")
        elif self._lacks_its_start:
            found.append(
                f"{self.path.name} has no /tf_static. If it is a later file of a split recording, "
                "that is in the first one: name their folder"
            )
        return found

    def listing(self) -> str:
        rows = (f"{name} ({kind}, {self.counts[name]})" for name, kind in self.types.items())
        return ", ".join(rows) or "no messages"

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order of logging."""
        if self._first_split:
            borrowed = [name for name in _static_transforms(self._first_split) if name in topics]
            for message in self._decode(self._first_split, borrowed):
                yield message._replace(time=self.start)
        streams = [self._decode(file, topics) for file in self._files]
        # Splits follow each other, and opening them all at once would cost memory.
        group: list[Iterator[Message]] = []
        end = 0
        for file, stream in zip(self._files, streams, strict=True):
            if file.start >= end:
                yield from heapq.merge(*group, key=attrgetter("time"))
                group = []
            group.append(stream)
            end = max(end, file.end)
        yield from heapq.merge(*group, key=attrgetter("time"))

    def _decode(self, file: StorageFile, topics: Collection[str]) -> Iterator[Message]:
        for topic, time, data in file.records(topics):
            store = self._store(topic)
            try:
                if not file.is_ros1 and data.startswith(_ZSTD_SIGNATURE):
                    data = zstd.ZstdDecompressor().decompress(data, _MAX_MESSAGE)
                if file.is_ros1:
                    content = store.deserialize_ros1(data, topic.type)
                else:
                    content = _from_cdr(data, topic, store)
            except Exception:  # damaged bytes can make the generated decoders raise anything
                self._undecodable.add(topic.name)
                continue
            yield Message(topic.name, time, content)

    def _store(self, topic: Topic) -> Typestore:
        """One for each topic, so that an odd definition elsewhere in the bag does not matter."""
        try:
            store = _parse(topic.type, topic.definition) if topic.definition else standard_types()
            store.get_msgdef(topic.type)
        except Exception as error:
            raise BagError(
                f"{self.path} has no usable definition of {topic.type}, for {topic.name}: "
                f"{first_line(error)}"
            ) from error
        return store


def _from_cdr(data: bytes, topic: Topic, store: Typestore) -> Any:
    if topic.definition or topic.type not in WITH_EARLIER_LAYOUTS:
        return store.deserialize_cdr(data, topic.type)
    with suppress(Exception):  # data in the earlier layout ends too soon for today's
        return store.deserialize_cdr(data, topic.type)
    return earlier_types().deserialize_cdr(data, topic.type)


def _is_a_later_split(files: Sequence[Path]) -> bool:
    number = _SPLIT_NUMBER.search(files[0].name)
    return len(files) == 1 and number is not None and int(number[0]) > 0


def _static_transforms(*files: StorageFile) -> list[str]:
    return [name for file in files for name in file.counts if name.endswith("/tf_static")]


def _first_split(
    files: Sequence[StorageFile], path: Path, resources: ExitStack
) -> StorageFile | None:
    """The file with the /tf_static that `files` lack, which a recorder writes only once."""
    first = path.with_name(_SPLIT_NUMBER.sub("0", path.name))
    if _static_transforms(*files) or first == path or not first.is_file():
        return None
    found = StorageFile(first, resources)
    is_earlier = found.end <= min(file.start for file in files) + SECOND
    return found if is_earlier and _static_transforms(found) else None


@lru_cache(maxsize=256)
def _parse(kind: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    if definition.startswith(_IDL_SEPARATOR):
        for part in definition.split(_IDL_SEPARATOR)[1:]:
            store.register(get_types_from_idl(part.partition("\n")[2]))
    else:
        store.register(get_types_from_msg(definition, kind))
    return store

"""One file of a bag: through rosbags where it is whole, by scanning where it was cut off."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2

from drivor_ros.bags.compression import zstd
from drivor_ros.bags.salvage import SCANNERS, Record, Topic, mcap_encodings
from drivor_ros.errors import BagError

_FOREIGN_ENCODINGS = {"protobuf", "json", "flatbuffer", "cbor", "msgpack", "ros1"}


class StorageFile:
    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.name = path.name
        self.damaged = False
        self.topics: dict[str, Topic] = {}
        self.counts: Counter[str] = Counter()
        self.start, self.end = 2**63 - 1, 0  # [ns] log times
        scratch = Path(resources.enter_context(TemporaryDirectory(prefix="drivor-")))
        path = self._prepare(path, scratch)
        self._scan = partial(SCANNERS[path.suffix], path)
        self._reader: Any = None
        self.is_ros1 = path.suffix == ".bag"
        try:
            if path.with_name(f"{path.name}-wal").exists():  # which rosbags would ignore
                raise BagError("its recorder did not close it")
            self._open(resources.enter_context((rosbag1 if self.is_ros1 else rosbag2).Reader(path)))
        except Exception:  # a damaged file can make rosbags raise anything
            self._survey()
        self.foreign_encodings: set[str] = set()  # of a file without any message for ROS
        if not self.counts and path.suffix == ".mcap":
            self.foreign_encodings = mcap_encodings(path) & _FOREIGN_ENCODINGS

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if self._reader is None:
            with suppress(Exception):  # it ends where the survey did
                yield from (record for record in self._scan() if record.topic.name in topics)
            return
        connections = [c for c in self._reader.connections if c.topic in topics]
        try:
            for connection, time, data in self._reader.messages(connections) if connections else ():
                yield Record(self.topics[connection.topic], time, bytes(data))
        except Exception:
            self.damaged = True

    def _prepare(self, path: Path, scratch: Path) -> Path:
        """Under a plain name: rosbags puts a database's into a URI without escaping it."""
        plain = (
            scratch / f"bag{Path(path.name.removesuffix('.zstd').removesuffix('.active')).suffix}"
        )
        log = path.with_name(f"{path.name}-wal")
        if path.suffix == ".zstd":
            with zstd.open(path) as packed, plain.open("wb") as file:
                try:
                    while block := packed.read1(1 << 20):
                        file.write(block)
                except (EOFError, zstd.ZstdError):
                    self.damaged = True
        elif log.exists() and log.stat().st_size:  # reading the log writes to both files
            shutil.copyfile(path, plain)
            shutil.copyfile(log, f"{plain}-wal")
        else:
            plain.symlink_to(path.absolute())
        return plain

    def _open(self, reader: Any) -> None:
        for connection in reader.connections:
            if getattr(connection.ext, "serialization_format", "cdr") == "cdr":
                self.topics[connection.topic] = Topic(
                    connection.topic, connection.msgtype, connection.msgdef.data
                )
                self.counts[connection.topic] += connection.msgcount
        if reader.message_count:
            self.start, self.end = reader.start_time, reader.end_time - 1
        self._reader = reader

    def _survey(self) -> None:
        self.damaged = True
        with suppress(Exception):  # the damage, where the readable part ends
            for topic, time, _ in self._scan():
                self.topics[topic.name] = topic
                self.counts[topic.name] += 1
                self.start, self.end = min(self.start, time), max(self.end, time)

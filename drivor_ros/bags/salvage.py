"""Reads a file without its index, from the start up to the damage, where these raise."""

import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.stream_reader import breakup_chunk, read_magic
from rosbags.rosbag1 import reader as ros1
from rosbags.typesys.msg import normalize_msgtype

from drivor_ros.bags.compression import zstd

_MCAP_RECORD_HEAD = struct.Struct("<BQ")  # opcode, length
_MAX_CHUNK = 1 << 30  # [bytes] unpacked


class Topic(NamedTuple):
    name: str
    type: str
    definition: str  # empty in bags from before Iron


class Record(NamedTuple):
    topic: Topic
    time: int  # [ns] when it was logged
    data: bytes


def _scan_mcap(path: Path) -> Iterator[Record]:
    schemas: dict[int, records.Schema] = {}
    topics: dict[int, Topic] = {}
    with path.open("rb") as file:
        read_magic(ReadDataStream(file))
        for record in _mcap_records(file, path.stat().st_size):
            if isinstance(record, records.Schema):
                schemas[record.id] = record
            elif isinstance(record, records.Channel) and record.message_encoding == "cdr":
                schema = schemas[record.schema_id]
                topics[record.id] = Topic(record.topic, schema.name, schema.data.decode())
            elif isinstance(record, records.Message) and record.channel_id in topics:
                yield Record(topics[record.channel_id], record.log_time, record.data)


def mcap_encodings(path: Path) -> set[str]:
    """Of the first channels that can be read. MCAP also holds protobuf, JSON and ROS 1."""
    encodings = set()
    with path.open("rb") as file, suppress(Exception):  # the damage, if any
        read_magic(ReadDataStream(file))
        for record in islice(_mcap_records(file, path.stat().st_size), 2000):
            if isinstance(record, records.Channel):
                encodings.add(record.message_encoding)
    return encodings


def _mcap_records(file: BinaryIO, size: int) -> Iterator[records.McapRecord]:
    """The library's own reader gives nothing of a chunk that the cut went through."""
    while file.tell() + _MCAP_RECORD_HEAD.size <= size:
        opcode, length = _MCAP_RECORD_HEAD.unpack(file.read(_MCAP_RECORD_HEAD.size))
        body = file.read(min(length, size - file.tell()))
        stream = ReadDataStream(io.BytesIO(body))
        if len(body) < length:
            if opcode == Opcode.CHUNK:
                contents = _unpack_cut_chunk(records.Chunk.read(stream))
                yield from _mcap_records(io.BytesIO(contents), len(contents))
        elif opcode == Opcode.CHUNK:
            yield from breakup_chunk(records.Chunk.read(stream), validate_crc=True)
        elif opcode == Opcode.SCHEMA:
            yield records.Schema.read(stream)
        elif opcode == Opcode.CHANNEL:
            yield records.Channel.read(stream)
        elif opcode == Opcode.MESSAGE:
            yield records.Message.read(stream, length)


def _unpack_cut_chunk(chunk: records.Chunk) -> bytes:
    limit = min(chunk.uncompressed_size, _MAX_CHUNK)
    if chunk.compression == "zstd":
        return zstd.ZstdDecompressor().decompress(chunk.data, limit)
    if chunk.compression == "lz4":
        return bytes(lz4.frame.LZ4FrameDecompressor().decompress(chunk.data, limit))
    return chunk.data


def _scan_sqlite(path: Path) -> Iterator[Record]:
    # With a write-ahead log beside it, the file is our own copy.
    options = "" if Path(f"{path}-wal").exists() else "?immutable=1"
    with closing(sqlite3.connect(path.as_uri() + options, uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # accepts a file shorter than it claims
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        query = "SELECT id, name, type FROM topics WHERE serialization_format = 'cdr'"
        topics = {
            key: Topic(name, kind, definitions.get(kind, ""))
            for key, name, kind in database.execute(query)
        }
        # Row by row: a scan starts from the tree's root, whose newest branches may be missing.
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last = -1
        # Damage can put the ids out of order, and the same row would then come for ever.
        while (row := database.execute(query, (last,)).fetchone()) and row[0] > last:
            last, key, time, data = row
            if key in topics:
                yield Record(topics[key], time, data)


def _scan_ros1(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        file.readline(100)  # the version
        yield from _ros1_records(file, {})


def _ros1_records(file: BinaryIO, topics: dict[int, Topic]) -> Iterator[Record]:
    while file.read(1):
        file.seek(-1, io.SEEK_CUR)
        header = ros1.Header.read(file)
        kind = header.get_uint8("op")
        if kind == ros1.RecordType.CONNECTION:
            fields = ros1.Header.read(file)
            topics[header.get_uint32("conn")] = Topic(
                ros1.normalize(header.get_string("topic")),
                normalize_msgtype(fields.get_string("type")),
                fields.get_string("message_definition"),
            )
            continue
        size = ros1.read_uint32(file)
        if kind == ros1.RecordType.CHUNK and header.get_string("compression") == "none":
            continue  # its records follow as they are, even if its size was never filled in
        data = ros1.read_bytes(file, size)
        if kind == ros1.RecordType.CHUNK:
            unpacked = ros1.decompressors[header.get_string("compression")](data)
            yield from _ros1_records(io.BytesIO(unpacked), topics)
        elif kind == ros1.RecordType.MSGDATA:
            yield Record(topics[header.get_uint32("conn")], header.get_time("time"), data)


SCANNERS = {".mcap": _scan_mcap, ".db3": _scan_sqlite, ".bag": _scan_ros1}

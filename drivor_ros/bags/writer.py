"""Writes an MCAP bag, which appears under its name only once it is whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from drivor_ros.bags.types import standard_types
from drivor_ros.core.observation import CAMERAS
from drivor_ros.errors import BagError
from drivor_ros.inputs.channels import channels
from drivor_ros.settings.schema import Settings

Write = Callable[[str, int, Any], None]  # topic, log time [ns], of `bag_type` or `Serialised`

DEFAULT_TOPICS = {channel.role: channel.full_name() for channel in channels(Settings(), CAMERAS)}
DEFAULT_TOPICS |= {"objects": "/objects"}

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, avoid_ros_namespace_conventions=False,
)  # fmt: skip


class Serialised(NamedTuple):
    kind: str
    data: bytes


def serialised(message: Any) -> Serialised:
    kind = message.__msgtype__
    return Serialised(kind, bytes(standard_types().serialize_cdr(message, kind)))


@contextmanager
def write_bag(path: Path) -> Iterator[Write]:
    if path.exists():
        raise BagError(f"{path} exists; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    store = standard_types()
    connections: dict[str, Any] = {}

    def write(topic: str, time: int, message: Any) -> None:
        kind, data = message if isinstance(message, Serialised) else serialised(message)
        if topic not in connections:
            qos = [_LATCHED] if topic.endswith(("/tf_static", "/route", "/geojson")) else []
            connections[topic] = writer.add_connection(
                topic, kind, typestore=store, offered_qos_profiles=qos
            )
        writer.write(connections[topic], time, data)

    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        # Version 8 is the newest that every Jazzy release opens.
        with Writer(
            Path(scratch, path.name), version=8, storage_plugin=StoragePlugin.MCAP
        ) as writer:
            yield write
        Path(scratch, path.name).rename(path)

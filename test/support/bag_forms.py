"""One recording, saved again in the other forms that users have."""

import shutil
import sqlite3
from contextlib import closing

from rosbags.convert import convert

from drivor_ros.bags.compression import zstd


def _convert(source, target, storage="sqlite3", compress=None, mode="file"):
    convert([source], target, storage, 8, compress, mode, None, None, (), (), (), ())
    return target


def _only_file(folder):
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


def _humble(source, target):
    with closing(sqlite3.connect(_only_file(_convert(source, target)))) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    return target


def _split(source, target):
    whole = _only_file(_convert(source, target))
    for number, keep in (9, "<="), (10, ">"):  # alphabetically, the later file comes first
        with closing(sqlite3.connect(shutil.copy(whole, target / f"part_{number}.db3"))) as part:
            half = "(SELECT count(*) / 2 FROM messages)"
            part.executescript(f"DELETE FROM messages WHERE NOT id {keep} {half}")
    whole.unlink()
    return target


def _without_metadata(source, target):
    (shutil.copytree(source, target) / "metadata.yaml").unlink()
    return target


def _bare_zstd(source, target):
    target.with_suffix(".mcap.zstd").write_bytes(zstd.compress(_only_file(source).read_bytes()))
    return target.with_suffix(".mcap.zstd")


FORMS = {
    "mcap": lambda source, target: source,
    "bare mcap": lambda source, target: _only_file(source),
    "bare zstd": _bare_zstd,
    "sqlite3": _convert,
    "awkward name": lambda source, target: _convert(source, target).rename(f"{target} é?#%20"),
    "ROS 1": lambda source, target: _convert(source, target.with_suffix(".bag")),
    "ROS 1, lz4": lambda source, target: _convert(
        source, target.with_suffix(".bag"), compress="lz4"
    ),
    "file compression": lambda source, target: _convert(source, target, compress="zstd"),
    "message compression": lambda s, t: _convert(s, t, compress="zstd", mode="message"),
    "no definitions": _humble,
    "split": _split,
    "no metadata": _without_metadata,
}

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

from drivor_ros.bags.playback import find_topics, play
from drivor_ros.bags.reader import Bag, storage_files
from drivor_ros.bags.types import bag_type
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.errors import BagError
from drivor_ros.inputs.channels import channels
from drivor_ros.ros.messages.sensors import raw_image
from drivor_ros.settings.schema import Settings
from support import SHARED
from support.bag_forms import FORMS
from support.drives import drive, save_bag

NOISE = np.random.default_rng(0)  # so that compressed bags grow with their length too


def noise(name, t):
    pixels = NOISE.integers(0, 255, (90, 160, 3), np.uint8)
    return raw_image(bag_type, nanoseconds(t), name, pixels)


EVENTS = drive(frames=30, image=noise)
FILES = (SHARED / "data/bags").rglob("*")
REAL_BAGS = sorted({f if f.suffix == ".bag" else f.parent for f in FILES if f.is_file()})


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return save_bag(tmp_path_factory.mktemp("bag") / "bag", EVENTS)


def contents(path):
    with Bag(path) as bag:
        events = play(bag, find_topics(bag, channels(Settings(), CAMERAS)))
        return sorted((now, role, stamp_of(message)) for role, message, now in events), bag.warnings


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_messages(source, tmp_path, form):
    expected = sorted((now, role, stamp_of(message)) for role, message, now in EVENTS)
    assert contents(FORMS[form](source, tmp_path / "copy")) == (expected, [])


@pytest.mark.parametrize("form", ["no metadata", "sqlite3", "ROS 1", "ROS 1, lz4", "bare zstd"])
def test_a_cut_off_recording_gives_its_readable_part(source, tmp_path, form):
    path = FORMS[form](source, tmp_path / "copy")
    [file] = storage_files(path)
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 0.7)])
    (found, [warning]), (whole, _) = contents(path), contents(source)
    assert "cut off" in warning
    assert 0.3 * len(whole) < len(found) < len(whole)
    assert set(found) <= set(whole)


@pytest.mark.parametrize("compression", ["NONE", "ZSTD", "LZ4"])
def test_an_mcap_cut_inside_its_first_chunk(source, tmp_path, compression):
    with storage_files(source)[0].open("rb") as file, (tmp_path / "a.mcap").open("wb") as copy:
        writer = Writer(copy, chunk_size=1 << 30, compression=CompressionType[compression])
        writer.start("ros2")
        ids = {}
        for schema, channel, message in make_reader(file).iter_messages():
            if channel.id not in ids:
                kind = writer.register_schema(schema.name, schema.encoding, schema.data)
                ids[channel.id] = writer.register_channel(channel.topic, "cdr", kind)
            writer.add_message(ids[channel.id], message.log_time, message.data, message.log_time)
        writer.finish()
    data, (whole, _) = (tmp_path / "a.mcap").read_bytes(), contents(source)
    (tmp_path / "a.mcap").write_bytes(data[: len(data) // 2])
    found, [warning] = contents(tmp_path / "a.mcap")
    assert "cut off" in warning
    assert 0.4 * len(whole) < len(found) < 0.6 * len(whole)
    assert set(found) <= set(whole)
    (tmp_path / "a.mcap").write_bytes(data[:300])
    with pytest.raises(BagError, match="before its first whole message"):
        Bag(tmp_path / "a.mcap")


def test_messages_still_in_a_write_ahead_log_are_read(source, tmp_path):
    [file] = storage_files(FORMS["sqlite3"](source, tmp_path / "live"))
    with closing(sqlite3.connect(file)) as recorder:
        recorder.executescript(
            "CREATE TABLE later AS SELECT * FROM messages WHERE id > 50;"
            "DELETE FROM messages WHERE id > 50; PRAGMA journal_mode=WAL;"
            "PRAGMA wal_autocheckpoint=0; INSERT INTO messages SELECT * FROM later;"
        )
        shutil.copytree(tmp_path / "live", tmp_path / "power loss")
    assert contents(tmp_path / "power loss")[0] == contents(source)[0]


@pytest.mark.parametrize("path", REAL_BAGS, ids=lambda path: "/".join(path.parts[-3:]))
def test_real_bags_are_read_or_explained(path):
    with Bag(path) as bag:
        assert bag.end >= bag.start
        for topic in bag.types:
            try:
                read = sum(1 for _ in bag.messages([topic]))
            except BagError as error:
                assert "no usable definition" in str(error)
            else:
                assert read == bag.counts[topic] or topic in str(bag.warnings)
        with pytest.raises(BagError, match=r"lacks .*front.* It has"):
            find_topics(bag, channels(Settings(), CAMERAS))


def test_what_is_no_bag_is_named(tmp_path):
    (tmp_path / "text.mcap").write_text("hello")
    (tmp_path / "empty").mkdir()
    for name, reason in (
        ("absent", "not exist"),
        ("empty", "not a bag"),
        ("text.mcap", "no recording"),
    ):
        with pytest.raises(BagError, match=reason):
            Bag(tmp_path / name)


def test_a_bag_logged_on_another_clock_plays_on_that_of_its_stamps(tmp_path):
    shifted = save_bag(tmp_path / "bag", [(role, m, now + 10**18) for role, m, now in EVENTS])
    assert [now for now, _, _ in contents(shifted)[0]] == [now for _, _, now in EVENTS]

"""Finds the drives in what users name: bags, bare files, and folders that mix them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from drivor_ros.bags.reader import METADATA, Bag, recordings_among, storage_files
from drivor_ros.core.run_folder import MANIFEST
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import BagError
from drivor_ros.inputs.channels import IMAGE_TYPES, ODOMETRY_TYPE

# How far from the end of one file of a split recording the next may start.
_EARLIEST_SEQUEL, _LATEST_SEQUEL = -SECOND // 2, 2 * SECOND


@dataclass(frozen=True)
class BagLocation:
    """Where one drive is stored."""

    path: Path
    parts: tuple[Path, ...] = ()  # its files, where they share a folder with other drives

    def open(self) -> Bag:
        return Bag(self.path, self.parts)

    def files(self) -> list[Path]:
        return [file.resolve() for file in self.parts or storage_files(self.path)]

    def fingerprint(self) -> str:
        """Changes when the bag does."""
        facts = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in self.files()]
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def find_bags(paths: Iterable[Path]) -> list[BagLocation]:
    """Each drive once. A path that holds none is kept, so that opening it says what is wrong."""
    found = [bag for path in paths for bag in list(_search(path, set())) or [BagLocation(path)]]
    contents = [_contents(bag) for bag in found]
    kept: set[int] = set()
    covered: set[Path] = set()
    # The larger first: a file that is named beside its own bag is no second drive.
    for index in sorted(range(len(found)), key=lambda index: -len(contents[index])):
        if not contents[index] <= covered:
            kept.add(index)
            covered |= contents[index]
    return [bag for index, bag in enumerate(found) if index in kept]


def find_one_bag(path: Path) -> BagLocation:
    first, *others = find_bags([path])
    if others:
        raise BagError(f"{path} holds {len(others) + 1} drives; name one, such as {first.path}")
    return first


def _contents(bag: BagLocation) -> set[Path]:
    try:
        return set(bag.files())
    except BagError:
        return {bag.path.resolve()}


def _search(folder: Path, visited: set[Path]) -> Iterator[BagLocation]:
    if not folder.is_dir() or folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    inside = sorted(folder.glob("[!.]*"))
    if (folder / METADATA).exists() and recordings_among(inside):
        yield BagLocation(folder)
        return
    # The output of a run is no drive, although it holds a bag of plans.
    subfolders = [item for item in inside if item.is_dir() and not (item / MANIFEST).exists()]
    deeper = [bag for subfolder in subfolders for bag in _search(subfolder, visited)]
    drives = _group_by_drive(recordings_among(inside))
    if not deeper and (len(drives) == 1 or (not drives and (folder / METADATA).exists())):
        yield BagLocation(folder)
        return
    yield from deeper
    for files in drives:
        yield BagLocation(files[0], tuple(files) if len(files) > 1 else ())


@dataclass
class _Span:
    files: list[Path]
    start: int  # [ns]
    end: int  # [ns]
    sensors: set[str]  # image and odometry topics

    def belongs_with(self, later: "_Span") -> bool:
        """Splits follow each other, and recorders that ran side by side have other topics."""
        if later.start <= self.end and not self.sensors & later.sensors:
            return True
        follows = _EARLIEST_SEQUEL <= later.start - self.end <= _LATEST_SEQUEL
        return follows and later.start > self.start and later.end > self.end


def _group_by_drive(files: list[Path]) -> list[list[Path]]:
    """By what they hold: `drive_1` and `drive_2` may be two drives, or the splits of one."""
    if len(files) < 2:
        return [[file] for file in files]
    spans, unreadable = [], []
    for file in files:
        try:
            with Bag(file) as bag:
                kinds = (*IMAGE_TYPES, ODOMETRY_TYPE)
                sensors = {topic for topic, kind in bag.types.items() if kind in kinds}
                spans.append(_Span([file], bag.start, bag.end, sensors))
        except (BagError, OSError):
            unreadable.append([file])
    drives: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if drive := next((d for d in reversed(drives) if d.belongs_with(span)), None):
            drive.files += span.files
            drive.end, drive.sensors = max(drive.end, span.end), drive.sensors | span.sensors
        else:
            drives.append(span)
    return sorted([*(drive.files for drive in drives), *unreadable])

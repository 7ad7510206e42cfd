"""Marks an output folder with what it is for, so that only the same run may continue in it."""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drivor_ros.core.files import atomic_write, sha256_of
from drivor_ros.errors import DrivorError

FORMAT_VERSION = 2
MANIFEST = "run.json"
Facts = dict[str, Any]  # all that a run's results depend on


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Keeps other runs out. The lock ends with this process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DrivorError(
                f"another run is writing to {folder}; choose another folder"
            ) from None
        yield
    finally:
        os.close(handle)


def claim_folder(folder: Path, kind: str, facts: Facts, upgrade: Callable[[Facts], Facts]) -> None:
    """`upgrade` turns stored facts, of any release, into what this release would have stored."""
    contents = {item.name for item in folder.glob("[!.]*")}
    if contents and MANIFEST not in contents:
        raise DrivorError(f"{folder} is not empty; choose another folder")
    stored = read_manifest(folder, kind) if contents else {}
    # A run that left nothing but its mark has nothing to lose.
    if contents - {MANIFEST}:
        del stored["format_version"], stored["kind"]
        if changed := _differences(_as_json(upgrade(stored)), _as_json(facts)):
            raise DrivorError(
                f"{folder} holds a run with other {changed[0]}; choose another folder"
            )
    manifest = {"format_version": FORMAT_VERSION, "kind": kind, **facts}
    with atomic_write(folder / MANIFEST, overwrite=True) as scratch:
        scratch.write_text(json.dumps(manifest, indent=1))


def release_folder(folder: Path, own: str) -> None:
    """Undo a claim that came to nothing. `own` is the one subfolder that the run has made."""
    shutil.rmtree(folder / own, ignore_errors=True)
    (folder / MANIFEST).unlink()


def read_manifest(folder: Path, kind: str) -> Facts:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        manifest = {}
    except ValueError as error:
        raise DrivorError(f"{folder / MANIFEST} is damaged: {error}") from error
    if not isinstance(manifest, dict) or manifest.get("kind") != kind:
        raise DrivorError(f"{folder} is not the output of `drivor {kind}`")
    if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise DrivorError(f"{folder} is of a newer format; upgrade drivor_ros")
    return manifest


def hashes_if_unchanged(files: Mapping[str, Path], folder: Path) -> dict[str, str]:
    """Version 1 kept no hashes. Those of the files that are older than its run are still right."""
    begun = (folder / MANIFEST).stat().st_mtime
    return {name: sha256_of(file) for name, file in files.items() if file.stat().st_mtime <= begun}


def _as_json(facts: Facts) -> Facts:
    return json.loads(json.dumps(facts))


def _differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    names = []
    for name in {**stored, **wanted}:
        before, now = stored.get(name), wanted.get(name)
        if isinstance(before, dict) and isinstance(now, dict):
            names += [f"{name} ({inner})" for inner in _differences(before, now)]
        elif before != now:
            names.append(name)
    return names

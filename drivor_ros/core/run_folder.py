"""Marks an output folder with what it is for, so that only the same run may continue in it."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drivor_ros.core.files import atomic_write
from drivor_ros.errors import DrivorError

FORMAT_VERSION = 1
_NAME = "run.json"


def claim_folder(folder: Path, kind: str, facts: Mapping[str, Any]) -> None:
    manifest = json.loads(json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **facts}))
    # A run that left nothing but its mark has nothing to lose.
    if not {item.name for item in folder.glob("[!.]*")} - {_NAME}:
        if (folder / _NAME).exists():
            read_manifest(folder, kind)
        with atomic_write(folder / _NAME, overwrite=True) as scratch:
            scratch.write_text(json.dumps(manifest, indent=1))
    elif not (folder / _NAME).exists():
        raise DrivorError(f"{folder} is not empty; choose another folder")
    elif changed := _differences(read_manifest(folder, kind), manifest):
        raise DrivorError(f"{folder} holds a run with other {changed[0]}; choose another folder")


def release_folder(folder: Path, own: str) -> None:
    """Undo a claim that came to nothing. `own` is the one subfolder that the run has made."""
    shutil.rmtree(folder / own, ignore_errors=True)
    (folder / _NAME).unlink()


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / _NAME).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        manifest = {}
    if not isinstance(manifest, dict) or manifest.get("kind") != kind:
        raise DrivorError(f"{folder} is not the output of `drivor {kind}`")
    if manifest.get("format_version") != FORMAT_VERSION:
        raise DrivorError(f"{folder} is of a newer format; upgrade drivor_ros")
    return manifest


def _differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """A name that only a later release knows is no difference."""
    names = []
    for name, value in stored.items():
        if isinstance(value, dict) and isinstance(wanted.get(name), dict):
            names += [f"{name} ({inner})" for inner in _differences(value, wanted[name])]
        elif wanted.get(name) != value:
            names.append(name)
    return names

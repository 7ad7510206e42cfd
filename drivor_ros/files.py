"""Where the project keeps files, and how it writes them."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from drivor_ros.errors import DrivorError


def cache_dir() -> Path:
    """Holds downloaded weights and compiled models."""
    return Path(os.environ.get("DRIVOR_CACHE") or user_cache_path("drivor_ros")).expanduser()


@cache
def source_digest(*parts: str) -> str:
    """Of these folders or files of the package: a cache that they fill must go when they change."""
    places = [Path(__file__).parent / part for part in parts]
    sources = (file for p in places for file in (sorted(p.glob("*.py")) if p.is_dir() else [p]))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def shipped_config(name: str) -> Path:
    """A file of config/: in a checkout, or where colcon or pip installed it."""
    package = Path(__file__).resolve().parent
    folders = [package.parent / "config", *(p / "share/drivor_ros/config" for p in package.parents)]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise DrivorError(f"config/{name} is missing from this installation")


@contextmanager
def atomic_write(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block has succeeded."""
    if path.exists() and not overwrite:
        raise DrivorError(f"{path} exists; choose another name or pass --force")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())  # vehicles lose power without warning
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)

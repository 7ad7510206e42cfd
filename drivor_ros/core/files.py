"""Where the project keeps files, and how it writes them."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path

from platformdirs import user_cache_path

from drivor_ros.errors import DrivorError

_PACKAGE = Path(__file__).resolve().parents[1]


def cache_dir() -> Path:
    """Holds downloaded weights and compiled models."""
    return Path(os.environ.get("DRIVOR_CACHE") or user_cache_path("drivor_ros")).expanduser()


def sha256_of(path: Path) -> str:
    """Worked out once for as long as the file stays as it is: a checkpoint may have 300 MB."""
    facts = path.stat()
    return _sha256(path.resolve(), (facts.st_ino, facts.st_size, facts.st_ctime_ns))


@lru_cache(maxsize=16)
def _sha256(path: Path, state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def source_digest(*packages: str) -> str:
    """Of the code in these packages: a cache that it fills must go when it changes."""
    files = [file for name in packages for file in sorted((_PACKAGE / name).rglob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def shipped_config(name: str) -> Path:
    """A file of config/: in a checkout, or where colcon or pip installed it."""
    installed = [parent / "share/drivor_ros/config" for parent in _PACKAGE.parents]
    for folder in _PACKAGE.parent / "config", *installed:
        if (folder / name).is_file():
            return folder / name
    raise DrivorError(f"config/{name} is missing from this installation")


@contextmanager
def atomic_write(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block has succeeded."""

    def check_free() -> None:
        if path.exists() and not overwrite:
            raise DrivorError(f"{path} exists; choose another name or pass --force")

    check_free()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())  # vehicles lose power without warning
        check_free()  # another command may have finished meanwhile
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)

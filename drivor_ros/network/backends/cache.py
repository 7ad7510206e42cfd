"""Keeps what is slow to work out at start-up: compiled models and verdicts on them."""

import hashlib
import logging
from pathlib import Path

from drivor_ros.core.files import atomic_write, cache_dir, source_digest

_DIGEST_SIZE = hashlib.sha256().digest_size


def entry(*conditions: str) -> Path:
    """A file stem that changes with any of `conditions`, and with the network's source code."""
    digest = hashlib.sha256(repr((conditions, source_digest("core", "network"))).encode())
    return cache_dir() / "engines" / digest.hexdigest()[:32]


def remember(path: Path, data: bytes) -> None:
    try:
        with atomic_write(path, overwrite=True) as scratch, scratch.open("wb") as file:
            file.writelines([hashlib.sha256(data).digest(), data])
    except OSError as error:  # a read-only or full disk costs time, not plans
        logging.getLogger(__name__).warning("cannot cache %s: %s", path, error)


def recall(path: Path) -> bytes | None:
    """What was remembered, unless it has been damaged: bad weights would still run."""
    try:
        with path.open("rb") as file:
            digest, data = file.read(_DIGEST_SIZE), file.read()
    except OSError:
        return None
    return data if hashlib.sha256(data).digest() == digest else None

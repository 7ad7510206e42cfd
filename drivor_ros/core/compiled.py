"""Decorators for functions that numba compiles, and keeps on the disk for the next start."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import numba

from drivor_ros.core.files import cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])
_SOURCES = ("world", "planning", "evaluation/scoring")


def compiled(function: Function) -> Function:
    return _compile(function, inline="never")


def inlined(function: Function) -> Function:
    """For a small one that a compiled loop calls very often."""
    return _compile(function, inline="always")


def _compile(function: Function, inline: Literal["always", "never"]) -> Function:
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, _folder(config.CACHE_DIR)
    try:
        return cast(Function, numba.njit(cache=True, inline=inline)(function))
    finally:
        config.CACHE_DIR = users_folder


@cache
def _folder(users_folder: str) -> str:
    """Named by the sources: numba misses a change to what a function calls in another file."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(file for name in _SOURCES for file in (package / name).rglob("*.py")):
        if file.is_file():  # colcon keeps its links to files that have since been removed
            digest.update(file.read_bytes())
    return str(Path(users_folder or cache_dir() / "numba", digest.hexdigest()[:16]))

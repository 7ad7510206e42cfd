"""The pickle that NAVSIM's scoring scripts and leaderboards read."""

import pickle
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from drivor_ros.core.files import atomic_write

Poses = list[list[float]]  # (8, 3)
_PROTOCOL = 4  # the devkit has Python 3.9


class Team(NamedTuple):
    """The leaderboards ask for these; the scoring scripts do not."""

    name: str = ""
    authors: str = ""
    email: str = ""
    institution: str = ""
    country: str = ""


class _Theirs:
    """A class or function that the reader of the pickle imports, so that we need not have it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._name,)

    def __call__(self, *arguments: Any) -> "_Call":
        return _Call(self, arguments)


class _Call:
    def __init__(self, function: _Theirs, arguments: tuple[Any, ...]) -> None:
        self._parts = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._parts


_TRAJECTORY = _Theirs("navsim.common.dataclasses:Trajectory")
_ARRAY = _Theirs("numpy:array")  # the devkit's NumPy 1 cannot read the arrays of NumPy 2


def write_submission(
    path: Path, first_stage: Mapping[str, Poses], second_stage: Mapping[str, Poses], team: Team
) -> None:
    """By token. It has the keys of both v1 and v2."""
    first, second = (
        {token: _TRAJECTORY(_ARRAY(poses, "float32")) for token, poses in stage.items()}
        for stage in (first_stage, second_stage)
    )
    keys = "team_name", "authors", "email", "institution", "country / region"
    submission: dict[str, Any] = dict(zip(keys, team, strict=True))
    submission["predictions"] = submission["first_stage_predictions"] = [first]
    submission["second_stage_predictions"] = [second]
    with atomic_write(path, overwrite=True) as scratch:
        scratch.write_bytes(pickle.dumps(submission, _PROTOCOL))

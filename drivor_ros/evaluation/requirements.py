"""Limits on a run's figures, for `--require`."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from drivor_ros.errors import InputError
from drivor_ros.evaluation.measures import AGENTS, path_measures
from drivor_ros.evaluation.records import blank_record

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_WHOLE_RUN = ("frames", "planned", "coverage", "latency.p50_ms", "latency.p99_ms")


@dataclass(frozen=True)
class Requirement:
    text: str
    keys: tuple[str, ...]
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*([\w.]+)\s*([<>]=?)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*", text.lower())
        if not match:
            raise InputError(f"'{text}' is not a requirement such as 'ade<1.5' or 'pdms>=0.8'")
        name = match[1] if match[1] in _WHOLE_RUN or "." in match[1] else f"planner.{match[1]}"
        figures = [*path_measures(blank_record(0)[None]), "jump", "jump_p95"]
        if name not in (
            *_WHOLE_RUN,
            *(f"{agent}.{figure}" for agent in AGENTS for figure in figures),
        ):
            raise InputError(
                f"there is no figure {match[1]}; use {', '.join([*_WHOLE_RUN, *figures])}"
            )
        return cls(text, tuple(name.split(".")), match[2], float(match[3]))

    def failure(self, summary: Mapping[str, Any]) -> str:
        """'' if it is met. An absent figure meets nothing."""
        value: Any = summary
        for key in self.keys:
            value = (value or {}).get(key)
        if value is not None and _COMPARISONS[self.comparison](value, self.limit):
            return ""
        return f"{self.text} is not met: it is {'absent' if value is None else f'{value:.4g}'}"

"""Limits on a run's figures, for `--require`."""

import operator
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from drivor_ros.errors import InputError

UNMET = 3  # the exit status
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


@dataclass(frozen=True)
class Requirement:
    text: str
    name: str
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str, names: Collection[str]) -> Self:
        match = re.fullmatch(r"\s*([\w.]+)\s*([<>]=?)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*", text.lower())
        if not match:
            raise InputError(f"'{text}' is not a requirement: give a figure, < or >, and a number")
        if match[1] not in names:
            plain = (
                name
                for name in names
                if "." not in name or name.startswith(("latency.", "incidents."))
            )
            raise InputError(f"there is no figure {match[1]}; use {', '.join(plain)}")
        return cls(text, match[1], match[2], float(match[3]))

    def failure(self, figures: Mapping[str, float | None]) -> str:
        """'' if it is met. An absent figure meets nothing."""
        value = figures[self.name]
        if value is not None and _COMPARISONS[self.comparison](value, self.limit):
            return ""
        return f"{self.text} is not met: it is {'absent' if value is None else f'{value:.4g}'}"


def failures(requirements: Iterable[Requirement], figures: Mapping[str, float | None]) -> list[str]:
    """One line for each requirement that is not met."""
    return [failure for each in requirements if (failure := each.failure(figures))]

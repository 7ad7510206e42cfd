"""How settings are declared, and how they map to dotted names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def setting(
    default: Any,
    description: str,
    unit: str = "",
    bounds: tuple[float, float] | None = None,
    *,
    live: bool = False,
) -> Any:
    low, high = bounds or (None, None)
    extra: dict[str, Any] = {"unit": unit, "bounds": bounds, "live": live}
    return Field(default, description=description, ge=low, le=high, json_schema_extra=extra)


@dataclass(frozen=True)
class Entry:
    """One setting with its present value."""

    name: str
    value: Any
    description: str
    choices: tuple[str, ...]
    unit: str
    bounds: tuple[float, float] | None
    live: bool


def entries(section: Section, prefix: str = "") -> Iterator[Entry]:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from entries(value, f"{prefix}{name}.")
        else:
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            extra: Any = field.json_schema_extra
            yield Entry(prefix + name, value, field.description or "", choices, **extra)


def nest(flat: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for name, value in flat.items():
        *parents, leaf = name.split(".")
        level = nested
        for parent in parents:
            level = level.setdefault(parent, {})
        level[leaf] = value
    return nested


def flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat

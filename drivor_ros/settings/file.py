"""Settings in a ROS 2 parameter file, which the node and the command line both read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from drivor_ros.core.files import atomic_write, shipped_config
from drivor_ros.errors import MALFORMED, SettingsError
from drivor_ros.settings.nodes import applying_to, described_node
from drivor_ros.settings.schema import Settings
from drivor_ros.settings.section import nest
from drivor_ros.settings.sources import FORMAT_VERSION, Source

PRESETS = ("autoware", "autoware_carla", "argoverse", "nuscenes", "simulator")  # in config/
_MAX_SIZE = 1 << 20  # [bytes]
_MAX_LIST = 16
_MAX_ENTRIES = 100_000  # aliases can make a small file expand without end


def read_config(
    path: str | Path, node: str | None = None, *, may_be_empty: bool = False
) -> list[Source]:
    """The sections that apply to `node`, a full name; by default, to the node that it describes."""
    path = shipped_config(f"{path}.yaml") if str(path) in PRESETS else Path(path).expanduser()
    try:
        sections = _read_sections(path)
        node = "/" + node.strip("/") if node else described_node(sections)
        sources = applying_to(node, sections)
    except (SettingsError, OSError, YAMLError, *MALFORMED) as error:
        raise SettingsError(f"cannot read {path}: {' '.join(str(error).split())}") from error
    if not sources and not may_be_empty:
        others = f", only for {', '.join(sections)}" if sections else ""
        raise SettingsError(f"{path} has no parameters for the node {node}{others}")
    return sources


def write_config(
    path: Path,
    values: Mapping[str, Any],
    comment: str,
    *,
    suggestions: Sequence[tuple[str, str]] = (),
    overwrite: bool = False,
) -> None:
    """`suggestions` are names and values, which are written commented out."""
    parameters = nest({"config_version": FORMAT_VERSION, **values})
    with atomic_write(path, overwrite=overwrite) as scratch, scratch.open("w") as file:
        file.writelines(f"# {line}\n" for line in comment.splitlines())
        YAML().dump({"/**": {"ros__parameters": parameters}}, file)
        if suggestions:
            file.write("    # Remove the # before each of these that is right:\n")
            file.writelines(f"    # {name}: {json.dumps(value)}\n" for name, value in suggestions)


def _read_sections(path: Path) -> dict[str, dict[str, Any]]:
    """Values by dotted name, under each pattern of node names."""
    if path.stat().st_size > _MAX_SIZE:
        raise SettingsError("it is over 1 MB, so it is no parameter file")
    names = Settings().flat()
    groups = {name.rsplit(".", depth)[0] for name in names for depth in (1, 2)} - names.keys()
    sections: dict[str, dict[str, Any]] = {}
    leaves = list(_leaves(YAML(typ="safe", pure=True).load(path.read_bytes())))
    for keys, value in leaves:
        if "ros__parameters" not in keys[1:]:
            raise SettingsError(
                f"'{'.'.join(keys)}' must stand under '/**:' and then 'ros__parameters:'"
            )
        split = keys.index("ros__parameters", 1)
        values = sections.setdefault("/".join(keys[:split]).replace("//", "/"), {})
        name = ".".join(keys[split + 1 :])
        # A group whose lines are all commented out reads as null.
        if not name or (value is None and name in groups):
            continue
        if str(values.setdefault(name, value)) != str(value):
            raise SettingsError(f"it gives {name} twice: {values[name]} and {value}")
    return sections


def _leaves(document: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    stack: list[tuple[tuple[str, ...], Any]] = [((), document or {})]
    for _ in range(_MAX_ENTRIES):
        if not stack:
            return
        keys, node = stack.pop()
        if isinstance(node, dict) and len(keys) < 16:
            stack.extend(((*keys, str(key)), child) for key, child in reversed(node.items()))
        else:
            yield keys, _quotable(node)
    raise ValueError(f"it has over {_MAX_ENTRIES} entries")


def _quotable(value: Any) -> Any:
    """No setting holds more than a short flat list, and a nested one may have no end."""
    if isinstance(value, list) and len(value) <= _MAX_LIST:
        is_flat = not any(isinstance(item, list | dict) for item in value)
        return value if is_flat else "a nested list"
    return f"a {type(value).__name__}" if isinstance(value, list | dict) else value

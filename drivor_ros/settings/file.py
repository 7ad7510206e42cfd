"""Settings in a ROS 2 parameter file, which the node and the command line both read."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from drivor_ros.core.files import atomic_write
from drivor_ros.errors import SettingsError
from drivor_ros.settings.schema import Settings
from drivor_ros.settings.section import nest
from drivor_ros.settings.styles import CHECKPOINT_DEFAULTS

FORMAT_VERSION = 1  # of a file without `config_version` too
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_MAX_SIZE = 1 << 20  # [bytes]
_MAX_ENTRIES = 100_000  # aliases can make a small file expand without end


def read_config(path: str | Path) -> dict[str, Any]:
    """The file's values for this node, by dotted name."""
    path = Path(path).expanduser()
    try:
        if path.stat().st_size > _MAX_SIZE:
            raise SettingsError(f"{path} is over 1 MB, so it is no parameter file")
        leaves = list(_leaves(YAML(typ="safe", pure=True).load(path.read_bytes())))
    except (OSError, YAMLError, RecursionError, TypeError, ValueError) as error:
        raise SettingsError(f"cannot read {path}: {' '.join(str(error).split())}") from error
    ours: dict[str, Any] = {}
    found = False
    for keys, value in leaves:
        if "ros__parameters" not in keys[1:]:
            raise SettingsError(
                f"{path}: '{'.'.join(keys)}' must stand under '/**:' and then 'ros__parameters:'"
            )
        split = keys.index("ros__parameters", 1)
        if keys[split - 1].rpartition("/")[2] not in ("**", "*", "drivor"):
            continue
        found = True
        name = ".".join(keys[split + 1 :])
        if name and str(ours.setdefault(name, value)) != str(value):
            raise SettingsError(f"{path} gives {name} twice: {ours[name]} and {value}")
    if not found:
        raise SettingsError(f"{path} has no parameters for '/**' or 'drivor'")
    # A section whose lines are all commented out reads as null.
    sections = {name.rsplit(".", depth)[0] for name in Settings().flat() for depth in (1, 2)}
    sections -= set(Settings().flat())
    return {
        name: value for name, value in ours.items() if value is not None or name not in sections
    }


def make_settings(values: Mapping[str, Any]) -> Settings:
    """Settings from start-up values, among which ROS's own parameters may stand."""
    ours = {name: value for name, value in values.items() if name.split(".")[0] not in _ROS_OWN}
    version = ours.pop("config_version", FORMAT_VERSION)
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise SettingsError(
            f"config_version is {version} and this release reads {FORMAT_VERSION}; "
            "upgrade drivor_ros"
        )
    return Settings().updated(CHECKPOINT_DEFAULTS.get(str(ours.get("checkpoint")), {}) | ours)


def load_settings(config: str | Path | None = None, **overrides: Any) -> Settings:
    """A file's settings, with those `overrides` that are not None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    return make_settings((read_config(config) if config else {}) | given)


def write_config(
    path: Path, values: Mapping[str, Any], comment: str, *, overwrite: bool = False
) -> None:
    parameters = nest({"config_version": FORMAT_VERSION, **values})
    with atomic_write(path, overwrite=overwrite) as scratch, scratch.open("w") as file:
        file.writelines(f"# {line}\n" for line in comment.splitlines())
        YAML().dump({"/**": {"ros__parameters": parameters}}, file)


def _leaves(document: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    stack: list[tuple[tuple[str, ...], Any]] = [((), document or {})]
    for _ in range(_MAX_ENTRIES):
        if not stack:
            return
        keys, node = stack.pop()
        if isinstance(node, dict) and len(keys) < 16:
            stack.extend(((*keys, str(key)), child) for key, child in reversed(node.items()))
        else:
            yield keys, f"a {type(node).__name__}" if isinstance(node, list | dict) else node
    raise ValueError(f"it has over {_MAX_ENTRIES} entries")

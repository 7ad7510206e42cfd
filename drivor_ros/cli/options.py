"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivor_ros.core.threads import limit_threads

if TYPE_CHECKING:
    from drivor_ros.settings.schema import Settings
    from drivor_ros.settings.sources import Source

_NETWORK_OPTIONS = {
    "checkpoint": "a file, or a name from `drivor weights list` (default: {})",
    "style": "a driving style (default: the checkpoint's, or balanced)",
    "device": "auto, cpu, cuda or cuda:N",
    "precision": "auto, fp32, fp16 or bf16",
    "threads": "the most cores to use (default: all)",
}


def path(text: str) -> Path:
    return Path(text).expanduser()


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ArgumentTypeError(f"{text} is not a positive number")
    return number


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise ArgumentTypeError(f"{text} is not a positive number")
    return number


def add_config(parser: ArgumentParser, *, is_the_node: bool = False) -> None:
    parser.add_argument(
        "--config", type=path, help="a parameter file, or a preset such as autoware"
    )
    if not is_the_node:
        parser.add_argument("--node", help="whose parameters to take from it, such as /car/drivor")


def add_map(parser: ArgumentParser) -> None:
    parser.add_argument("--map", type=path, help="GeoJSON or Lanelet2, in place of `map.file`")


def add_network(
    parser: ArgumentParser, default: str | None = None, *, is_the_node: bool = False
) -> None:
    """`default` is the command's checkpoint, if that is not the node's."""
    add_config(parser, is_the_node=is_the_node)
    parser.set_defaults(default_checkpoint=default)
    for name, description in _NETWORK_OPTIONS.items():
        parser.add_argument(f"--{name}", help=description.format(default or "nav1"))


def given_options(arguments: Namespace) -> dict[str, Any]:
    """The settings that are given as options."""
    options = {name: getattr(arguments, name, None) for name in _NETWORK_OPTIONS}
    if map_file := getattr(arguments, "map", None):
        options["map.file"] = str(map_file.absolute())
    return {name: value for name, value in options.items() if value is not None}


def sources(arguments: Namespace) -> list["Source"]:
    """The command's own checkpoint, then the config, then the options."""
    from drivor_ros.settings.file import read_config

    default = getattr(arguments, "default_checkpoint", None)
    from_file = read_config(arguments.config, arguments.node) if arguments.config else []
    return [{"checkpoint": default} if default else {}, *from_file, given_options(arguments)]


def settings(arguments: Namespace) -> "Settings":
    from drivor_ros.pipeline.configuration import resolve_settings

    resolved = resolve_settings(sources(arguments))
    limit_threads(resolved.threads)
    return resolved

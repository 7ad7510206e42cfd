"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drivor_ros.settings.schema import Settings

_NETWORK_OPTIONS = {
    "checkpoint": "a file, or a name from `drivor weights list` (default: {})",
    "style": "a driving style (default: balanced)",
    "device": "auto, cpu, cuda or cuda:N",
    "precision": "auto, fp32, fp16 or bf16",
}


def path(text: str) -> Path:
    return Path(text).expanduser()


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ArgumentTypeError(f"{text} is not a positive number")
    return number


def count(text: str) -> int:
    return int(positive(str(int(text))))


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=path, help="a parameter file, as for the node")


def add_network(parser: ArgumentParser, default: str | None = None) -> None:
    """`default` is the command's checkpoint, if that is not the node's."""
    add_config(parser)
    parser.set_defaults(default_checkpoint=default)
    for name, description in _NETWORK_OPTIONS.items():
        parser.add_argument(f"--{name}", help=description.format(default or "nav1"))


def given_values(arguments: Namespace) -> dict[str, Any]:
    """The config's settings, and the options over them."""
    from drivor_ros.settings.file import read_config

    options = {name: getattr(arguments, name, None) for name in _NETWORK_OPTIONS}
    values = read_config(arguments.config) if arguments.config else {}
    if default := getattr(arguments, "default_checkpoint", None):
        values.setdefault("checkpoint", default)
    return values | {name: value for name, value in options.items() if value is not None}


def settings(arguments: Namespace) -> "Settings":
    from drivor_ros.settings.file import make_settings

    return make_settings(given_values(arguments))

"""Settings in order: the defaults, the checkpoint's, the file's, the command line's, ROS's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from drivor_ros.network.info import read_info
from drivor_ros.settings.file import read_config
from drivor_ros.settings.schema import Settings
from drivor_ros.settings.sources import Source, make_settings


def resolve_settings(sources: Sequence[Source]) -> Settings:
    """`sources` are the user's. The defaults of the checkpoint that they name go before them."""
    checkpoint = make_settings(sources).checkpoint
    return make_settings([read_info(checkpoint).defaults, *sources])


def load_settings(
    config: str | Path | None = None, node: str | None = None, **options: Any
) -> Settings:
    """A file's settings for `node`, and then those `options` that are not None."""
    given = {name: value for name, value in options.items() if value is not None}
    from_file = read_config(config, node) if config else []
    return resolve_settings([*from_file, given])

"""Which sections of a parameter file apply to a node, by the rules of ROS."""

import logging
import re
from collections.abc import Mapping

from drivor_ros.errors import SettingsError
from drivor_ros.settings.schema import Settings
from drivor_ros.settings.sources import Source, is_ros_own

DEFAULT_NODE = "/drivor"


def matches(pattern: str, node: str) -> bool:
    """`*` stands for one part of a full name, and `**` for any number of parts."""
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    parts = pattern.strip("/").split("/")
    expression = "".join(wildcards.get(part, "/" + re.escape(part)) for part in parts)
    return re.fullmatch(expression, node) is not None


def described_node(sections: Mapping[str, Source]) -> str:
    """The node that a file is about, for commands that are not that node themselves."""
    named = [pattern for pattern in sections if _last_part(pattern) == _last_part(DEFAULT_NODE)]
    if any(matches(pattern, DEFAULT_NODE) for pattern in named):
        return DEFAULT_NODE
    nodes = sorted({"/" + pattern.strip("/") for pattern in named if "*" not in pattern})
    if len(nodes) > 1:
        raise SettingsError(f"it describes {' and '.join(nodes)}; choose one with --node")
    return nodes[0] if nodes else DEFAULT_NODE


def applying_to(node: str, sections: Mapping[str, Source]) -> list[Source]:
    """In the file's order. A section of our settings that is left out is named."""
    applying = [pattern for pattern in sections if matches(pattern, node)]
    has_its_own = any(pattern.strip("/") != "**" for pattern in applying)
    for pattern, values in sections.items():
        if pattern in applying or not _is_meant_for_the_planner(values):
            continue
        text = f"the section '{pattern}' does not apply to the node {node}"
        in_a_namespace = "/" in pattern.strip("/")
        fits_the_name = _last_part(pattern) in ("*", "**", _last_part(node))
        if has_its_own or (in_a_namespace and fits_the_name):  # it is another planner's
            logging.getLogger(__name__).warning("%s", text)
        else:
            raise SettingsError(f"{text}; name it '/**' or '{node}'")
    return [sections[pattern] for pattern in applying]


def _last_part(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2]


def _is_meant_for_the_planner(values: Source) -> bool:
    # A controller, too, has a section that describes the vehicle.
    names = [name for name in values if not is_ros_own(name) and not name.startswith("vehicle.")]
    ours = {"config_version", *Settings().flat()}
    return 2 * len(ours.intersection(names)) > len(names)

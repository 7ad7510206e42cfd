"""Writes the files that are derived from the source. Run it with `make docs`."""

import json
import re
import textwrap
from pathlib import Path

from drivor_ros.core.problems import Cause
from drivor_ros.settings.schema import CHECKPOINT_SETTINGS, Settings, is_among
from drivor_ros.settings.section import entries
from drivor_ros.settings.sources import FORMAT_VERSION

ROOT = Path(__file__).parents[1]


def parameter_table():
    rows = ["| Parameter | Default | Range | Meaning |", "| --- | --- | --- | --- |"]
    for entry in entries(Settings()):
        if re.match(r"cameras\.(back|left|right)", entry.name):
            continue
        name = f"`{entry.name.replace('cameras.front', 'cameras.*')}`"
        if entry.live:
            name += " **live**"
        default = f"`{json.dumps(entry.value)}` {entry.unit}".strip()
        span = "{:g} to {:g}".format(*entry.bounds) if entry.bounds else ", ".join(entry.choices)
        rows.append(
            f"| {name} | {default.replace('/front/', '/*/')} | {span} | {entry.description} |"
        )
    return "\n".join(rows)


def diagnostics_table():
    rows = [f"| {cause.title} | {cause.severity.name} | {cause.remedy} |" for cause in Cause]
    return "\n".join(["| Message | Level | Remedy |", "| --- | --- | --- |", *rows])


def comment(entry, indent):
    text = entry.description.replace("`", "")
    if entry.unit:
        text += f" [{entry.unit}]"
    if entry.live:
        text += " (live)"
    return [f"{indent}# {line}" for line in textwrap.wrap(text, 96 - len(indent))]


def default_config():
    lines = [
        "# Every setting, at its default. Copy this file, or list only what you change.",
        "# The settings that are commented out follow the checkpoint unless you give them.",
        "/**:",
        "  ros__parameters:",
        f"    config_version: {FORMAT_VERSION}",
    ]
    opened = []
    for entry in entries(Settings()):
        *parents, leaf = entry.name.split(".")
        indent = "  " * (2 + len(parents))
        # Given here, it would replace the checkpoint's default.
        if is_among(entry.name, CHECKPOINT_SETTINGS):
            lines += [*comment(entry, "    "), f"    # {entry.name}: {json.dumps(entry.value)}"]
            continue
        for depth, parent in enumerate(parents):
            if opened[: depth + 1] != parents[: depth + 1]:
                lines.append(f"{'  ' * (2 + depth)}{parent}:")
        opened = parents
        if not re.match(r"cameras\.(back|left|right)", entry.name):
            lines += comment(entry, indent)
        lines.append(f"{indent}{leaf}: {json.dumps(entry.value)}")
    return "\n".join(lines) + "\n"


def with_table(page, table):
    text = (ROOT / page).read_text()
    return re.sub(r"(?s)(<!-- generated -->\n).*(<!-- end -->)", rf"\1{table}\n\2", text)


def generated():
    return {
        "config/drivor.yaml": default_config(),
        "docs/interface.md": with_table("docs/interface.md", parameter_table()),
        "docs/diagnostics.md": with_table("docs/diagnostics.md", diagnostics_table()),
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text)

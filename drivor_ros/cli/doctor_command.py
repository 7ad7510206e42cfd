"""Say what is missing or wrong in a bag or the live graph, and write a config."""

import textwrap
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from drivor_ros.cli import options

if TYPE_CHECKING:
    from drivor_ros.core.arrays import Image
    from drivor_ros.core.status import Status
    from drivor_ros.doctor.survey import Survey


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bag", nargs="?", type=options.path, help="without one, the live graph")
    options.add_config(parser)
    options.add_map(parser)
    parser.add_argument("--checkpoint", help="whose cameras to compare with (default: nav1)")
    parser.add_argument("--duration", type=options.positive, default=4.0, help="to examine [s]")
    parser.add_argument(
        "--out", type=options.path, default="drivor.yaml", help="and a .png beside it"
    )
    parser.add_argument("--force", action="store_true", help="replace those files")


def run(arguments: Namespace) -> int:
    from drivor_ros.doctor.bring_up import bring_up
    from drivor_ros.network.info import read_info

    settings = options.settings(arguments)
    survey = _survey(arguments)
    checkpoint = read_info(settings.checkpoint)
    findings = bring_up(survey, settings, checkpoint, has_config=bool(arguments.config))
    for status in findings.examination.statuses:
        _print_status(status)
    for note in survey.notes:
        print(f"NOTE  {_indented(note + '.').lstrip()}")
    print()
    changes = findings.changes | ({"use_sim_time": True} if survey.simulated_time else {})
    _write_config(arguments, changes, survey.suggestions)
    if findings.examination.picture is not None:
        _write_picture(arguments, findings.examination.picture)
    return int(findings.examination.has_errors)


def _print_status(status: "Status") -> None:
    figures = ", ".join(f"{key} {value}" for key, value in status.values.items())
    lines = [*(map(str, status.problems) if status.problems else [status.healthy]), figures]
    print(f"{status.severity.name:5} {status.name}")
    for line in filter(None, lines):
        print(_indented(line))


def _indented(text: str) -> str:
    lines = textwrap.fill(text, 92, break_long_words=False, break_on_hyphens=False)
    return textwrap.indent(lines, " " * 6)


def _write_config(
    arguments: Namespace, changes: dict[str, Any], suggestions: list[tuple[str, str]]
) -> None:
    from drivor_ros.settings.file import write_config
    from drivor_ros.settings.sources import merge

    given = merge(options.sources(arguments))
    changes = {name: value for name, value in changes.items() if given.get(name) != value}
    if changes:
        print(f"{arguments.config} would need these settings:" if arguments.config else "Found:")
        print("".join(f"      {name}: {value}\n" for name, value in changes.items()))
    if arguments.config and not changes:
        print(f"No other settings were found for {arguments.config}.")
    elif arguments.out.exists() and not arguments.force:
        print(f"{arguments.out} exists, so no config was written; pass --out or --force.")
    else:
        comment = "A starting point from `drivor doctor`. Check it: docs/tutorial.md says how."
        write_config(
            arguments.out,
            given | changes,
            comment,
            suggestions=suggestions,
            overwrite=arguments.force,
        )
        print(f"Wrote {arguments.out}: use it as config:={arguments.out} or --config.")
        if suggestions:
            print("Its last lines are commented out: keep those that name the right topics.")


def _write_picture(arguments: Namespace, picture: "Image") -> None:
    import PIL.Image

    from drivor_ros.core.files import atomic_write

    file = arguments.out.with_name(f"{arguments.out.stem}.png")
    if file.exists() and not arguments.force:
        print(f"{file} exists, so no picture was written; pass --out or --force.")
        return
    with atomic_write(file, overwrite=arguments.force) as scratch:
        PIL.Image.fromarray(picture).save(scratch, "PNG")
    print(f"Wrote {file}: the views as the network gets them. Check that each is in its place.")


def _survey(arguments: Namespace) -> "Survey":
    if arguments.bag:
        from drivor_ros.bags.finding import find_bags
        from drivor_ros.doctor.survey import survey_bag

        first, *others = find_bags([arguments.bag])
        with first.open() as bag:
            survey = survey_bag(bag, arguments.duration)
        if others:
            survey.notes.append(f"Of {len(others) + 1} bags, only {first.path} was examined")
        return survey
    from drivor_ros.doctor.live import survey_graph
    from drivor_ros.ros.session import ros_node

    with ros_node("drivor_doctor", arguments.ros_args) as node:
        return survey_graph(node, arguments.duration)

"""Say what is missing or wrong in a bag or the live graph, and write a starting config."""

import textwrap
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from drivor_ros.cli import options

if TYPE_CHECKING:
    from drivor_ros.doctor.survey import Survey


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bag", nargs="?", type=options.path, help="without one, the live graph")
    options.add_config(parser)
    parser.add_argument("--checkpoint", help="whose cameras to compare with (default: nav1)")
    parser.add_argument("--duration", type=options.positive, default=4.0, help="to examine [s]")
    parser.add_argument("--out", type=options.path, default="drivor.yaml", help="config to write")
    parser.add_argument("--force", action="store_true", help="replace that file")


def run(arguments: Namespace) -> int:
    from drivor_ros.core.problems import Severity
    from drivor_ros.doctor.examine import examine
    from drivor_ros.doctor.guess import guess_settings
    from drivor_ros.network.info import read_info
    from drivor_ros.settings.file import write_config
    from drivor_ros.settings.sources import merge

    settings = options.settings(arguments)
    checkpoint = read_info(settings.checkpoint)
    survey = _survey(arguments)
    changes = guess_settings(survey, settings, checkpoint.rig)
    statuses = examine(survey, settings.updated(changes), checkpoint)
    for status in statuses:
        figures = ", ".join(f"{key} {value}" for key, value in status.values.items())
        lines = [*(map(str, status.problems) if status.problems else [status.healthy]), figures]
        print(f"{status.severity.name:5} {status.name}")
        for line in filter(None, lines):
            print(textwrap.indent(textwrap.fill(line, 92, break_long_words=False), " " * 6))
    for note in survey.notes:
        print(f"NOTE  {note}.")

    values = merge([*options.sources(arguments), changes])
    if survey.simulated_time:
        values["use_sim_time"] = True
    if arguments.config and not changes:
        print(f"\n{arguments.config} needs no other topics.")
    elif arguments.out.exists() and not arguments.force:
        print(f"\n{arguments.out} exists, so no config was written; pass --out or --force.")
    else:
        comment = "A starting point from `drivor doctor`. Check it: docs/vehicle.md says how."
        write_config(arguments.out, values, comment, overwrite=arguments.force)
        print(f"\nWrote {arguments.out}: use it as config:={arguments.out} or --config.")
    return int(any(status.severity == Severity.ERROR for status in statuses))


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

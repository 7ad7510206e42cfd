"""Write the submission for a NAVSIM split. Run the same command again to resume."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter

from drivor_ros.cli import options
from drivor_ros.errors import InputError

_TEAM = ("team", "authors", "email", "institution", "country")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "split", type=options.path, help="a file of NAVSIM's train_test_split, such as navtest.yaml"
    )
    parser.add_argument("--out", type=options.path, required=True, metavar="DIR")
    parser.add_argument(
        "--data",
        type=options.path,
        default=os.environ.get("OPENSCENE_DATA_ROOT", "."),
        help="NAVSIM's data (default: OPENSCENE_DATA_ROOT)",
    )
    parser.add_argument("--logs", type=options.path, help="in place of DATA/navsim_logs/test")
    parser.add_argument("--sensors", type=options.path, help="in place of DATA/sensor_blobs/test")
    parser.add_argument("--synthetic", type=options.path, help="in place of DATA/THE_SPLIT")
    for name in _TEAM:
        parser.add_argument(f"--{name}", default="", help="for a leaderboard")
    options.add_network(parser, default="nav1, or nav2 with two stages")


def run(arguments: Namespace) -> None:
    from drivor_ros.navsim.run import SUBMISSION, submit
    from drivor_ros.navsim.split import Folders, questions_of, read_split
    from drivor_ros.navsim.submission import Team
    from drivor_ros.pipeline.configuration import resolve_settings

    split, data = read_split(arguments.split), arguments.data
    version = 2 if split.filter.include_synthetic_scenes else 1
    arguments.default_checkpoint = f"nav{version}"
    settings = resolve_settings([{"style": f"navsim_v{version}"}, *options.sources(arguments)])
    folders = Folders(
        (arguments.logs or data / "navsim_logs" / split.data_split).absolute(),
        (arguments.sensors or data / "sensor_blobs" / split.data_split).absolute(),
        (arguments.synthetic or data / split.name).absolute(),
    )
    questions = questions_of(split.filter, folders)
    counts = Counter(question.stage for question in questions)
    if not counts[1]:
        raise InputError(f"no frame of {split.name} is in the logs of {folders.logs}")
    team = Team._make(getattr(arguments, name) for name in _TEAM)
    engine = submit(questions, arguments.out, settings, team)
    named = split.filter.tokens, split.filter.reactive_synthetic_initial_tokens
    for stage, tokens in enumerate(named[:version], 1):
        share = f" of the split's {len(tokens)}" if tokens else ""
        print(f"Stage {stage}: {counts[stage]}{share} frames")
    print(f"Planned by {settings.checkpoint} in the style {settings.style}, with {engine}")
    print(f"Wrote {arguments.out / SUBMISSION}")

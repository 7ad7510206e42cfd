"""List, fetch and convert checkpoints."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from drivor_ros.cli import options
from drivor_ros.errors import SettingsError, describe_fault


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    actions.add_parser("list", help="the names, and which are downloaded (the default)")
    fetch = actions.add_parser("fetch", help="download and verify one")
    fetch.add_argument("name", nargs="?", default="nav1")
    fetch.set_defaults(action=_fetch)
    convert = actions.add_parser("convert", help="to safetensors, with its rig and defaults")
    convert.add_argument("checkpoint", help="a file or a name")
    convert.add_argument("out", type=options.path)
    convert.add_argument(
        "--default",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting for it to carry: style, weights.*, steadiness, lane_keeping, search or "
        "route.least_turn",
    )
    convert.add_argument(
        "--simulator-only", action=BooleanOptionalAction, help="whether using it gives a warning"
    )
    convert.add_argument("--force", action="store_true", help="replace that file")
    convert.set_defaults(action=_convert)


def run(arguments: Namespace) -> None:
    arguments.action(arguments)


def _list(_: Namespace) -> None:
    from drivor_ros.network.catalogue import DEMO, RELEASES

    for name, release in RELEASES.items():
        state = "at" if release.path.exists() else "not yet downloaded to"
        print(f"{name:14} {release.description}\n{'':14} {state} {release.path}")
    print(f"{DEMO:14} small, shipped in the package, and for the simulator only")
    print("\nThe published weights were trained on nuPlan, whose terms are non-commercial.")


def _fetch(arguments: Namespace) -> None:
    from drivor_ros.network.catalogue import locate

    print(locate(arguments.name))


def _convert(arguments: Namespace) -> None:
    from pydantic import ValidationError

    from drivor_ros.network.checkpoint import load_checkpoint, save_checkpoint
    from drivor_ros.settings.sources import merge

    checkpoint = load_checkpoint(arguments.checkpoint)
    given = {name: value for name, _, value in (text.partition("=") for text in arguments.default)}
    try:
        info = checkpoint.info.changed(defaults=merge([checkpoint.info.defaults, given]))
    except ValidationError as error:
        raise SettingsError(describe_fault(error)) from None
    if arguments.simulator_only is not None:
        info = info.changed(simulator_only=arguments.simulator_only)
    save_checkpoint(arguments.out, checkpoint.network, info, overwrite=arguments.force)
    print(f"Wrote {arguments.out}")

"""List, fetch and convert checkpoints."""

from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    actions.add_parser("list", help="the names, and which are downloaded (the default)")
    fetch = actions.add_parser("fetch", help="download and verify one")
    fetch.add_argument("name", nargs="?", default="nav1")
    fetch.set_defaults(action=_fetch)
    convert = actions.add_parser("convert", help="to safetensors, with architecture and rig")
    convert.add_argument("checkpoint", help="a file or a name")
    convert.add_argument("out", type=options.path)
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
    from drivor_ros.network.checkpoint import load_checkpoint, save_checkpoint

    checkpoint = load_checkpoint(arguments.checkpoint)
    save_checkpoint(arguments.out, checkpoint.network, checkpoint.rig, overwrite=arguments.force)
    print(f"Wrote {arguments.out}")

"""Play a bag to the running node in lock-step, so that a slow machine loses no frame."""

import logging
from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options
from drivor_ros.errors import DrivorError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bag", type=options.path)
    parser.add_argument(
        "--node", default="drivor", help="its name, if not drivor in this namespace"
    )
    parser.add_argument("--rate", type=options.positive, default=1.0, help="at most, x real time")
    parser.add_argument("--wait", type=options.positive, default=30.0, help="for the node [s]")


def run(arguments: Namespace) -> None:
    from drivor_ros.bags.finding import find_one_bag
    from drivor_ros.bags.replay import Replay
    from drivor_ros.ros.remote import RemoteNode
    from drivor_ros.ros.session import ros_node

    location = find_one_bag(arguments.bag)
    with location.open() as bag, ros_node("drivor_replay", arguments.ros_args) as node:
        remote = RemoteNode(node, node.resolve_topic_name(arguments.node), arguments.wait)
        replay = Replay(node, remote, bag, arguments.rate)
        replay.run()
        for warning in bag.warnings:
            logging.getLogger(__name__).warning("%s", warning)
    planned = replay.outcomes.pop("planned", 0)
    print(f"Planned {planned} of {planned + replay.outcomes.total()} frames")
    for name, frames in replay.outcomes.most_common():
        print(f"  {frames} x {replay.reasons[name]}")
    if not planned:
        raise DrivorError("no frame was planned")

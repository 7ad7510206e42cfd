"""Turn the planner's path into speed and steering. ROS's own arguments follow --ros-args."""

from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    from drivor_ros.ros.follower_node import run_follower

    run_follower(arguments.config, arguments.node, arguments.ros_args)

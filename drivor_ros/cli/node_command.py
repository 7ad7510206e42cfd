"""Run the planning node. ROS's own arguments follow --ros-args."""

from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_network(parser, is_the_node=True)
    options.add_map(parser)


def run(arguments: Namespace) -> None:
    from drivor_ros.ros.run import run_node

    run_node(options.given_options(arguments), arguments.config, arguments.ros_args)

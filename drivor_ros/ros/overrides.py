"""The parameters that ROS was given for a node, in the order in which they were given."""

from collections.abc import Sequence
from itertools import pairwise

from rclpy.node import Node

from drivor_ros.settings.file import read_config
from drivor_ros.settings.sources import Source, is_foreign


def ros_sources(node: Node, arguments: Sequence[str]) -> list[Source]:
    """`node` must have declared its overrides automatically: that is how a mistyped name shows.

    The values are ROS's. It forgets their order, which decides between a style and weights.
    """
    values = {name: given.value for name, given in node.get_parameters_by_prefix("").items()}
    # A launch file may give every node in it parameters that are meant for some of them.
    if foreign := sorted(filter(is_foreign, values)):
        node.get_logger().info(f"Not settings of this node, so ignored: {', '.join(foreign)}")
    values = {name: value for name, value in values.items() if name not in foreign}
    groups: list[set[str]] = [set()]  # of names: each section of a file, and each run of -p
    for flag, word in pairwise(arguments):
        if flag == "--params-file":
            sections = read_config(word, node.get_fully_qualified_name(), may_be_empty=True)
            groups += [*map(set, sections), set()]
        elif flag in ("-p", "--param"):
            groups[-1].add(word.partition(":=")[0].rpartition(":")[2])
    # rclpy declares `use_sim_time` itself, and that default must not undo the config's.
    others = values.keys() - set().union(*groups) - {"use_sim_time"}
    return [{name: values[name] for name in names if name in values} for names in (others, *groups)]

"""Our reading of a parameter file beside ROS's own."""

import pytest
from rclpy.node import Node

from drivor_ros.settings.file import read_config
from drivor_ros.settings.sources import merge

PATTERNS = ["/**", "drivor", "/drivor", "/*", "/truck/**", "/truck/*", "/*/drivor", "/**/drivor"]
PATTERNS += ["/a/drivor", "b/drivor", "/a/b/drivor", "/**/b/*", "/truck/other"]


@pytest.mark.parametrize("namespace", ["/", "/truck", "/a", "/b", "/a/b"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_sections_apply_as_in_ros(ros, tmp_path, namespace, order):
    text = "c:\n  drivor:\n    ros__parameters: {nested: 1}\n"
    for number, pattern in enumerate(PATTERNS[::order]):
        text += f"{pattern}:\n  ros__parameters: {{last: {number}, own{number}: 1}}\n"
    (file := tmp_path / "a.yaml").write_text(text)
    node = Node(
        "drivor",
        namespace=namespace,
        cli_args=["--ros-args", "--params-file", str(file)],
        automatically_declare_parameters_from_overrides=True,
    )
    theirs = {name: given.value for name, given in node.get_parameters_by_prefix("").items()}
    ours = merge(read_config(file, node.get_fully_qualified_name()))
    node.destroy_node()
    assert ours == {n: v for n, v in theirs.items() if n.startswith(("last", "own", "nested"))}

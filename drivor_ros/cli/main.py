"""Finds the command, runs it, and turns failures into one line."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from drivor_ros.core.threads import sleep_when_idle
from drivor_ros.errors import DrivorError, first_line

# Each with the extra that installs what it needs.
_COMMANDS = {
    "node": "",
    "follow": "",
    "plan": "",
    "replay": "",
    "doctor": "",
    "eval": "eval",
    "tune": "eval",
    "compare": "eval",
    "import": "eval",
    "navsim": "",
    "train": "train",
    "sim": "sim",
    "demo": "sim",
    "weights": "",
    "export": "export",
    "bench": "sim,train",
}


def main(argv: Sequence[str] | None = None) -> int:
    sleep_when_idle()
    words = list(sys.argv[1:] if argv is None else argv)
    ours = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = argparse.ArgumentParser(
        "drivor", description="DrivoR, an end-to-end planner, for ROS 2."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"drivor_ros.cli.{name}_command")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if words[:1] == [name]:  # some commands read their options from the settings' classes
            module.add_arguments(command)
        command.set_defaults(run=module.run, ros_args=words[ours:])
    arguments = parser.parse_args(words[:ours])

    logging.basicConfig(format="drivor: %(message)s")
    logging.getLogger("drivor_ros").setLevel(logging.INFO)
    try:
        return int(arguments.run(arguments) or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # its reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("DRIVOR_DEBUG"):
            raise
        print(f"drivor: error: {_explain(error, _COMMANDS[words[0]])}", file=sys.stderr)
        return 1


def _explain(error: Exception, extra: str) -> str:
    if isinstance(error, DrivorError | OSError):
        return " ".join(str(error).split())
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "").partition(".")[0]
        if package in ("rclpy", "rcl_interfaces", "std_srvs") or package.endswith("_msgs"):
            return "this command needs ROS 2: source its setup.bash, or install the `ros` extra"
        extra = "ray" if package == "ray" else extra
        target = f".[{extra}]" if extra else "."
        return f"this command needs the package {package}; in the source, `pip install '{target}'`"
    return f"{type(error).__name__}: {first_line(error)} (DRIVOR_DEBUG=1 shows where)"

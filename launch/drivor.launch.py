"""Starts the planning node, and on request RViz, a bag's replay or the simulator."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

CONFIG = Path(get_package_share_directory("drivor_ros")) / "config"
ARGUMENTS = {
    "checkpoint": ("", "A file or a name; by default the config's, or nav1"),
    "config": (str(CONFIG / "drivor.yaml"), "A parameter file, or a preset such as autoware"),
    "map": ("", "A Lanelet2 or GeoJSON file; by default the config's"),
    "vehicle_model": ("", "Autoware's name for the vehicle, whose size is then taken"),
    "trajectory_topic": ("", "Autoware's, such as /planning/trajectory: this hands it the wheel"),
    "style": ("", "A driving style; by default the config's, or the checkpoint's"),
    "namespace": ("", "For the node and its relative topics"),
    "bag": ("", "A bag to replay in lock-step; implies use_sim_time"),
    "demo": ("false", "Drive the simulator, in /demo and on localhost only"),
    "follow": ("false", "Also start the follower, disengaged; with demo, it drives the car"),
    "use_sim_time": ("false", "Follow /clock, whatever the config says"),
    "rviz": ("false", "Show the plan in RViz"),
}
SWITCH = ["true", "false", "True", "False"]


def display_file(outer, namespace, actions):
    """RViz's config for the node's namespace. Its image display throws on a relative topic."""
    parts = [namespace] if namespace.startswith("/") else [outer, namespace]
    prefix = "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))
    if not prefix:
        return str(CONFIG / "drivor.rviz")
    folder = TemporaryDirectory(prefix="drivor-")
    actions.append(RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())))
    text = (CONFIG / "drivor.rviz").read_text().replace("Value: /", f"Value: {prefix}/")
    (file := Path(folder.name, "drivor.rviz")).write_text(text)
    return str(file)


def vehicle_info(model):
    """The file from which Autoware's own launch files take it."""
    if not model:
        return []
    folder = Path(get_package_share_directory(f"{model}_description"))
    return [str(folder / "config" / "vehicle_info.param.yaml")]


def start(context):
    given = context.launch_configurations
    demo, actions = given["demo"].lower() == "true", []
    if demo and given["bag"]:
        raise ValueError("give demo:=true or bag:=, not both")
    if demo:
        given = {**given, "namespace": "demo", "checkpoint": given["checkpoint"] or "demo"}
        actions.append(SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"))
        actions += map(UnsetEnvironmentVariable, ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"))
    simulated = given["use_sim_time"].lower() == "true" or bool(given["bag"]) or demo
    shared = {"namespace": given["namespace"], "output": "screen", "emulate_tty": True}
    timed = {**shared, "parameters": [{"use_sim_time": True}] if simulated else []}
    drivor = {"package": "drivor_ros", "executable": "drivor"}
    options = [
        f"--{name}={given[name]}"
        for name in ("config", "checkpoint", "style", "map")
        if given[name]
    ]
    both = [*timed["parameters"], *vehicle_info(given["vehicle_model"])]
    own = {}
    if given["trajectory_topic"]:
        own["autoware.trajectory_topic"] = given["trajectory_topic"]
    if demo:  # `rig.as_trained` lets it drive without tf2_msgs too
        own |= {"objects.topic": "objects", "rig.as_trained": given["checkpoint"] == "demo"}
    # Inside a vehicle's launch file, the planner's end must not be that of the controller too.
    ending = Shutdown() if demo or given["bag"] else None
    planner = {"parameters": [*both, own] if own else both, "on_exit": ending}
    actions.append(Node(**drivor, **shared, **planner, arguments=["node", *options]))
    if follow := given["follow"].lower() == "true":
        words = ["follow", f"--config={given['config']}"] if given["config"] else ["follow"]
        # When the launch ends, it first brakes the car to rest.
        patience = {"sigterm_timeout": "20", "sigkill_timeout": "5"}
        actions.append(Node(**drivor, **shared, **patience, parameters=both, arguments=words))
    if demo:
        episodes = ["sim", "node", "--seeds=200000:300000"]
        if follow:
            episodes.append("--commands")
        actions.append(Node(**drivor, **shared, arguments=episodes, on_exit=Shutdown()))
    if given["bag"]:
        # With RViz open, the last plan stays up to be looked at and re-ranked.
        ending = None if given["rviz"].lower() == "true" else Shutdown()
        actions.append(Node(**drivor, **shared, arguments=["replay", given["bag"]], on_exit=ending))
    if given["rviz"].lower() == "true":
        display = ["-d", display_file(given.get("ros_namespace", ""), given["namespace"], actions)]
        actions.append(Node(package="rviz2", executable="rviz2", **timed, arguments=display))
    return actions


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(
            name,
            default_value=default,
            description=text,
            choices=SWITCH if default in SWITCH else None,
        )
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])

"""Record simulated bags, drive closed-loop episodes, or run the simulator as a node."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from typing import Any

from drivor_ros.cli import options

_MAX_EPISODES, _MAX_SECONDS, _MAX_DENSITY = 1_000_000, 120, 100


def seeds(text: str) -> range:
    first, _, end = text.partition(":")
    found = range(int(first), int(end or int(first) + 1))
    if not 0 < len(found) <= _MAX_EPISODES or found[0] < 0:
        raise ArgumentTypeError(f"{text} is not A:B, with B above A and left out")
    return found


def seconds(text: str) -> float:
    if not 1 <= float(text) <= _MAX_SECONDS:
        raise ArgumentTypeError(f"an episode lasts from 1 to {_MAX_SECONDS} s")
    return float(text)


def density(text: str) -> float:
    if not 0 <= float(text) <= _MAX_DENSITY:
        raise ArgumentTypeError(f"the density lies from 0 to {_MAX_DENSITY}")
    return float(text)


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    record = actions.add_parser("record", help="the expert's drives, as bags with objects and map")
    record.add_argument("--out", type=options.path, required=True, help="a folder for the bags")
    record.add_argument("--rate", type=options.positive, default=10.0, help="of the cameras [Hz]")
    record.add_argument("--rough", action="store_true", help="start well off course")
    record.set_defaults(action=_record)
    drive = actions.add_parser("drive", help="seeded closed-loop episodes, without ROS")
    drivers = "planner", "blind", "expert", "constant-velocity"
    drive.add_argument("--driver", choices=drivers, default="planner", help="blind sees grey")
    drive.add_argument("--uncalibrated", action="store_true", help="drive without calibration")
    drive.add_argument("--camera-only", action="store_true", help="without objects or a map")
    drive.add_argument("--json", action="store_true")
    options.add_network(drive, default="demo")
    drive.set_defaults(action=_drive)
    node = actions.add_parser("node", help="the same episodes over ROS topics, with /clock")
    node.add_argument(
        "--commands", action="store_true", help="obey follower/cmd_vel, in place of the path"
    )
    node.set_defaults(action=_node)
    for action in record, drive, node:
        action.add_argument("--seeds", type=seeds, default=range(10), metavar="A:B", help="0:10")
        action.add_argument("--seconds", type=seconds, default=20.0, help="of each episode")
        action.add_argument(
            "--density", type=density, default=1.0, help="of the traffic; 0 is none"
        )
        action.add_argument("--rig", type=options.path, help="cameras, as config/sim_rig.json")
    for action in record, drive:
        action.add_argument("--workers", type=options.count, help="processes (default: the cores)")


def run(arguments: Namespace) -> None:
    from drivor_ros.core.camera import read_rig
    from drivor_ros.sim.sensors import default_rig

    arguments.action(arguments, read_rig(arguments.rig) if arguments.rig else default_rig())


def _record(arguments: Namespace, rig: Any) -> None:
    from drivor_ros.core.parallel import map_jobs
    from drivor_ros.sim.record import record_expert

    shared = {name: getattr(arguments, name) for name in ("seconds", "rate", "density", "rough")}
    record = partial(record_expert, folder=arguments.out, rig=rig, **shared)
    map_jobs(record, arguments.seeds, "bag", arguments.workers)
    print(f"Wrote {len(arguments.seeds)} bags to {arguments.out}")


def _drive(arguments: Namespace, rig: Any) -> None:
    from drivor_ros.core.parallel import map_jobs
    from drivor_ros.sim.episodes import Trial, run_episode, summarise
    from drivor_ros.sim.sensors import WITH_OBJECTS

    objects = {"objects.topic": ""} if arguments.camera_only else WITH_OBJECTS
    settings = options.settings(arguments).updated(objects | {"map.file": ""})
    trial = Trial(
        arguments.driver,
        settings,
        rig,
        seconds=arguments.seconds,
        density=arguments.density,
        calibrated=not arguments.uncalibrated,
    )
    episode = partial(run_episode, trial=trial)
    result = summarise(map_jobs(episode, arguments.seeds, "episode", arguments.workers))
    if arguments.json:
        print(json.dumps(result, indent=2))
        return
    low, high = result["success_interval"]
    print(f"{result['success_rate']:.0%} of {result['episodes']} episodes succeed", end=" ")
    print(f"(95% interval {low:.0%} to {high:.0%}), at {result['mean_speed']:.1f} m/s on average")
    for outcome in sorted(result["outcomes"].keys() - {"success"}):
        failed = [str(row["seed"]) for row in result["by_seed"] if row["outcome"] == outcome]
        print(f"  {len(failed)} x {outcome}, such as seeds {' '.join(failed[:10])}")


def _node(arguments: Namespace, rig: Any) -> None:
    from drivor_ros.sim.ros_link import run_sim_node

    run_sim_node(
        arguments.seeds,
        arguments.seconds,
        arguments.density,
        rig,
        arguments.ros_args,
        by_commands=arguments.commands,
    )

"""Record simulated bags, drive closed-loop episodes, or run the simulator as a node."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from drivor_ros.cli import options
from drivor_ros.core.requirements import UNMET, Requirement, failures

if TYPE_CHECKING:
    from drivor_ros.sim.trial import Trial

_MAX_EPISODES, MAX_SECONDS, _MAX_DENSITY = 1_000_000, 300, 10


def seeds(text: str) -> range:
    first, _, end = text.partition(":")
    found = range(int(first), int(end or int(first) + 1))
    if not 0 < len(found) <= _MAX_EPISODES or found[0] < 0:
        raise ArgumentTypeError(f"{text} is not A:B, with B above A and left out")
    return found


def seconds(text: str) -> float:
    if not 1 <= float(text) <= MAX_SECONDS:
        raise ArgumentTypeError(f"an episode lasts from 1 to {MAX_SECONDS} s")
    return float(text)


def up_to(most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 <= float(text) <= most:
            raise ArgumentTypeError(f"{text} does not lie from 0 to {most:g}")
        return float(text)

    return number


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    record = actions.add_parser("record", help="drives as bags, with objects, signals and map")
    record.add_argument("--out", type=options.path, required=True, help="a folder for the bags")
    record.add_argument("--rate", type=options.positive, default=10.0, help="of the cameras [Hz]")
    record.add_argument("--driver", choices=("expert", "rough", "planner"), default="expert")
    record.add_argument(
        "--rough", dest="driver", action="store_const", const="rough", help="a driver with lapses"
    )
    record.add_argument("--seconds", type=seconds, default=20.0, help="of each drive, at most")
    record.set_defaults(action=_record)
    drive = actions.add_parser("drive", help="seeded closed-loop episodes, without ROS")
    drivers = "planner", "blind", "expert", "constant-velocity"
    drive.add_argument("--driver", choices=drivers, default="planner", help="blind sees grey")
    drive.add_argument("--uncalibrated", action="store_true", help="drive without calibration")
    drive.add_argument(
        "--delay", type=up_to(2), default=0.0, help="of each plan [s], rounded up to 0.1"
    )
    drive.add_argument("--noise", type=up_to(5), default=0.0, help="of the tracker [m, m/s]")
    drive.add_argument("--dropouts", type=up_to(1), default=0.0, help="the share that it misses")
    drive.add_argument("--out", type=options.path, help="a folder for the results and the failures")
    drive.add_argument("--require", action="append", default=[], help="such as 'collision<1'")
    drive.add_argument("--json", action="store_true")
    drive.set_defaults(action=_drive)
    node = actions.add_parser("node", help="the same episodes over ROS topics, with /clock")
    node.add_argument(
        "--commands", action="store_true", help="obey follower/cmd_vel, in place of the path"
    )
    node.set_defaults(action=_node)
    for action in record, drive, node:
        action.add_argument("--seeds", type=seeds, default=range(10), metavar="A:B", help="0:10")
        action.add_argument("--town", help="a SUMO network (.net.xml), or braunschweig")
        action.add_argument(
            "--density", type=up_to(_MAX_DENSITY), default=1.0, help="of the traffic; 0 is none"
        )
        action.add_argument("--rig", type=options.path, help="cameras, as config/sim_rig.json")
    for action in drive, node:
        action.add_argument(
            "--seconds", type=seconds, default=MAX_SECONDS, help="to end before the goal"
        )
    for action in record, drive:
        options.add_network(action, default="demo")
        action.add_argument(
            "--camera-only", action="store_true", help="a planner gets no objects, signals or map"
        )
        action.add_argument("--workers", type=options.count, help="processes (default: the cores)")


def run(arguments: Namespace) -> int | None:
    from drivor_ros.core.camera import read_rig
    from drivor_ros.sim.sensors import default_rig

    return arguments.action(arguments, read_rig(arguments.rig) if arguments.rig else default_rig())


def _record(arguments: Namespace, rig: Any) -> None:
    from drivor_ros.core.parallel import map_jobs
    from drivor_ros.sim.record import record_drive

    trial = _with_its_driver(_trial(arguments, rig), arguments)
    record = partial(record_drive, trial=trial, folder=arguments.out, rate=arguments.rate)
    map_jobs(record, arguments.seeds, "bag", arguments.workers)
    print(f"Wrote {len(arguments.seeds)} bags to {arguments.out}")


def _drive(arguments: Namespace, rig: Any) -> int:
    from tqdm import tqdm

    from drivor_ros.sim.campaign import run_episodes
    from drivor_ros.sim.results import required_figures, summarise
    from drivor_ros.sim.sensors import Tracker

    requirements = [Requirement.parse(text, required_figures({})) for text in arguments.require]
    trial = replace(
        _with_its_driver(_trial(arguments, rig), arguments),
        calibrated=not arguments.uncalibrated,
        delay=arguments.delay,
        tracker=Tracker(arguments.noise, arguments.dropouts),
    )
    episodes = []
    try:
        for episode in run_episodes(arguments.seeds, trial, arguments.workers, arguments.out):
            episodes.append(episode)
            if episode["failure"] and not arguments.json:
                tqdm.write(f"seed {episode['seed']}: {episode['failure']}")
    finally:  # an interrupted run still tells of what it has finished
        if episodes:
            result = summarise(sorted(episodes, key=lambda episode: episode["seed"]))
            print(json.dumps(result, indent=2) if arguments.json else _verdict(result, arguments))
    unmet = failures(requirements, required_figures(result))
    for line in unmet:
        print(f"drivor: error: {line}", file=sys.stderr)
    return UNMET if unmet else 0


def _trial(arguments: Namespace, rig: Any) -> "Trial":
    from drivor_ros.sim.sumo import BRAUNSCHWEIG
    from drivor_ros.sim.trial import Trial

    town = options.path(arguments.town) if arguments.town else None
    if arguments.town == "braunschweig":
        town = BRAUNSCHWEIG
    return Trial(rig=rig, seconds=arguments.seconds, density=arguments.density, town=town)


def _with_its_driver(trial: "Trial", arguments: Namespace) -> "Trial":
    from drivor_ros.sim.sensors import WITH_OBJECTS

    objects = {"objects.topic": ""} if arguments.camera_only else WITH_OBJECTS
    settings = options.settings(arguments).updated(objects | {"map.file": ""})
    return replace(trial, driver=arguments.driver, settings=settings)


def _verdict(result: dict[str, Any], arguments: Namespace) -> str:
    low, high = result["success_interval"]
    failed = {kind: count for kind, count in result["outcomes"].items() if kind != "success"}
    lines = [
        f"{result['success_rate']:.0%} of {result['episodes']} episodes succeed "
        f"(95% interval {low:.0%} to {high:.0%}), at {result['mean_speed']:.1f} m/s on average, "
        f"with {result['hard_brakes_per_km']:.1f} hard brakes a kilometre",
        *(f"  {count} x {kind}" for kind, count in sorted(failed.items())),
    ]
    if arguments.out and (arguments.out / "failures").is_dir():
        lines.append(f"Each failure's video, bag and report: {arguments.out / 'failures'}")
    return "\n".join(lines)


def _node(arguments: Namespace, rig: Any) -> None:
    from drivor_ros.sim.ros_link import run_sim_node

    trial = _trial(arguments, rig)
    run_sim_node(arguments.seeds, trial, arguments.ros_args, by_commands=arguments.commands)

"""Drive the simulator with the demo checkpoint, then evaluate the recording."""

from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path

from drivor_ros.cli import options
from drivor_ros.cli.eval_command import print_summary
from drivor_ros.cli.sim_command import MAX_SECONDS, seconds

_LATER_STYLES = ("cautious", "assertive")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ros",
        action="store_true",
        help="through the planner's and the follower's nodes, on localhost",
    )
    parser.add_argument("--out", type=options.path, help="a new folder (default: drivor_demo/N)")
    parser.add_argument("--seed", type=options.count, default=200_058, help="of the episode")
    parser.add_argument(
        "--seconds", type=seconds, default=MAX_SECONDS, help="to end before the goal"
    )
    parser.add_argument("--keep-style", action="store_true", help="do not change it on the way")
    options.add_network(parser, default="demo")


def run(arguments: Namespace) -> None:
    from drivor_ros.evaluation.run import evaluate
    from drivor_ros.evaluation.truth.window import Window
    from drivor_ros.sim.demo import drive
    from drivor_ros.sim.sensors import WITH_OBJECTS
    from drivor_ros.sim.trial import Trial

    settings = options.settings(arguments).updated(WITH_OBJECTS)
    numbered = (Path("drivor_demo", str(number)) for number in count(1))
    out = arguments.out or next(folder for folder in numbered if not folder.exists())
    out.mkdir(parents=True)
    styles = [settings.style] if arguments.keep_style else [settings.style, *_LATER_STYLES]
    trial = Trial("planner", settings, seconds=arguments.seconds)
    result = drive(out, arguments.seed, trial, styles, over_ros=arguments.ros)
    note = f"The recording was driven by {result['styles']}; here {settings.style} plans throughout"
    summary = evaluate([out / "bag"], out / "evaluation", settings, Window(), notes=[note])
    covered = "{distance:.0f} m in {seconds:.0f} s".format(**result)
    expert = "{expert_distance:.0f} m in {expert_seconds:.0f} s".format(**result)
    print(f"\nClosed loop: {result['failure'] or 'success'}, {covered} (the expert: {expert})")
    print(f"Styles: {result['styles']}")
    if "round_trip_ms" in result:
        print(
            "From images to path, over ROS: {:.0f} ms, p99 {:.0f} ms".format(
                *result["round_trip_ms"]
            )
        )
    print("\nOpen loop, on the recording, whose driver is the planner itself:")
    print_summary(summary, out / "evaluation")
    print(f"Video: {out / 'drive.mp4'}")

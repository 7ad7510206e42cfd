"""How well would it have driven? Run the same command again to resume."""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from drivor_ros.cli import options
from drivor_ros.core.requirements import UNMET, Requirement, failures
from drivor_ros.errors import InputError

_MAX_BATCH = 64


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "bags",
        nargs="+",
        type=options.path,
        metavar="BAG",
        help="or an earlier run, to choose again among its network's outputs",
    )
    parser.add_argument("--out", type=options.path, required=True, metavar="DIR")
    parser.add_argument("--start", type=float, default=0.0, help="[s] from the first frame")
    parser.add_argument("--end", type=options.positive, default=math.inf, help="[s] likewise")
    parser.add_argument("--rate", type=options.positive, default=math.inf, help="at most [Hz]")
    options.add_map(parser)
    parser.add_argument("--require", action="append", default=[], help="such as 'ade<1.5'")
    parser.add_argument("--ray", metavar="ADDRESS", help="spread the bags over this Ray cluster")
    parser.add_argument(
        "--batch", type=options.count, help="frames in each pass (default: 1, as in the node)"
    )
    options.add_network(parser)


def run(arguments: Namespace) -> int:
    from drivor_ros.core.run_folder import MANIFEST
    from drivor_ros.evaluation.outputs import Run
    from drivor_ros.evaluation.run import evaluate, evaluate_again
    from drivor_ros.evaluation.summary import required_figures
    from drivor_ros.evaluation.truth.window import Window
    from drivor_ros.settings.sources import make_settings

    if not 0 <= arguments.start <= arguments.end:
        raise InputError("--start must lie between 0 and --end")
    if (arguments.batch or 1) > _MAX_BATCH:
        raise InputError(f"--batch may be at most {_MAX_BATCH}")
    requirements = [Requirement.parse(text, required_figures({})) for text in arguments.require]
    window, out = Window(arguments.start, arguments.end, arguments.rate), arguments.out
    if any((path / MANIFEST).is_file() for path in arguments.bags):
        if arguments.bags[1:] or window != Window() or arguments.ray or arguments.batch:
            raise InputError("an earlier run stands alone, with its own bags and frames")
        earlier = Run(arguments.bags[0])
        settings = make_settings([earlier.settings.flat(), *options.sources(arguments)])
        summary = evaluate_again(earlier, out, settings)
    else:
        settings = options.settings(arguments)
        summary = evaluate(arguments.bags, out, settings, window, arguments.ray, arguments.batch)
    print_summary(summary, arguments.out)
    errors = [f"{name}: {reason}" for name, reason in summary["failed_bags"].items()]
    if not summary["planned"] and "No images" not in summary["not_planned"]:
        errors.append("no frame was planned")
    unmet = failures(requirements, required_figures(summary))
    for line in errors + unmet:
        print(f"drivor: error: {line}", file=sys.stderr)
    if errors:
        return 1
    return UNMET if unmet else 0


def print_summary(summary: dict[str, Any], out: Path) -> None:
    from drivor_ros.evaluation.measures import AGENTS

    print(f"Planned {summary['planned']} of {summary['frames']} frames")
    for title, count in summary["not_planned"].items():
        print(f"  {count} x {summary['reasons'].get(title, title)}")
    for title, count in summary["withdrawals"].items():
        print(f"Plans withdrawn: {count} ({title})")
    print(f"\n{'':18} {'ADE [m]':>8} {'FDE [m]':>8} {'PDMS':>8} {'EPDMS':>8}")
    for agent in AGENTS:
        figures = [summary[agent].get(name) for name in ("ade", "fde", "pdms", "epdms")]
        if summary["planned"] or agent in ("constant_velocity", "driver"):
            cells = ("  absent" if figure is None else f"{figure:8.3f}" for figure in figures)
            print(f"{agent.replace('_', ' '):18}", *cells)
    if found := [
        f"{n} x {kind.replace('_', ' ')}" for kind, n in summary["incidents"].items() if n
    ]:
        print(f"\nIncidents: {', '.join(found)}")
    print(*(f"\nNote: {note}." for note in summary["notes"]), sep="")
    print(f"Report: {out / 'report.html'}")

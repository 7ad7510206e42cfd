"""Set two evaluations side by side, with confidence intervals."""

import json
from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", type=options.path, metavar="DIR_A")
    parser.add_argument("b", type=options.path, metavar="DIR_B")
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> None:
    from drivor_ros.evaluation.compare import compare
    from drivor_ros.evaluation.outputs import Run

    result = compare(Run(arguments.a), Run(arguments.b))
    if arguments.json:
        print(json.dumps(result, indent=2))
        return
    print(
        "Frames: A {planned_a}, B {planned_b}, both {frames}, in {blocks} blocks\n".format(**result)
    )
    print(f"{'':14} {'A':>8} {'B':>8} {'B - A':>8}  95% interval")
    for name, figure in result["figures"].items():
        verdict = "too short to tell"
        if figure["interval"]:
            low, high = figure["interval"]
            verdict = f"{low:+.3f} to {high:+.3f}"
            if low > 0 or high < 0:
                verdict += "  differs"
        print(f"{name:14}", "{a:8.3f} {b:8.3f} {difference:+8.3f} ".format(**figure), verdict)

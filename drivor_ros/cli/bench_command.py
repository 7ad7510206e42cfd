"""Time a frame beside plain PyTorch and the hardware's limit, or time the node."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from drivor_ros.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "what",
        nargs="?",
        choices=_BENCHMARKS,
        default="frame",
        help="frame (the default) needs no ROS; soak is node while cameras are killed",
    )
    parser.add_argument("--frames", type=options.count, help="default: about 10 s, at least 9")
    parser.add_argument("--seconds", type=options.count, help="of node (60) or soak (600)")
    parser.add_argument("--torch-compile", action="store_true", help="time that too, in autocast")
    parser.add_argument("--json", action="store_true")
    options.add_network(parser)
    parser.epilog = "Without a checkpoint, seeded weights are used: nothing is downloaded."


def run(arguments: Namespace) -> None:
    result = _BENCHMARKS[arguments.what](arguments)
    if arguments.json:
        print(json.dumps(result, indent=2))
    elif arguments.what == "frame":
        print(_table(result))
    else:
        for name, value in result.items():
            if isinstance(value, dict):
                value = ", ".join(f"{key} {figure}" for key, figure in value.items())
            print(f"{name.replace('_', ' '):34} {value}")


def _frame(arguments: Namespace) -> dict[str, Any]:
    from drivor_ros.benchmark.frame import measure_frame
    from drivor_ros.benchmark.networks import timing_checkpoint
    from drivor_ros.model.architecture import Architecture
    from drivor_ros.model.checkpoint import load_checkpoint
    from drivor_ros.runtime.engine import Engine

    settings, named = options.settings(arguments), options.given_values(arguments).get("checkpoint")
    checkpoint = load_checkpoint(named) if named else timing_checkpoint(Architecture())
    engine = Engine(checkpoint, settings.device, settings.precision)
    return measure_frame(engine, settings, arguments.frames, compiled=arguments.torch_compile)


def _node(arguments: Namespace) -> dict[str, Any]:
    from drivor_ros.benchmark.node import measure_node

    soak = arguments.what == "soak"
    seconds = arguments.seconds or (600 if soak else 60)
    return measure_node(seconds, arguments.checkpoint, kill_cameras=soak)


_BENCHMARKS = {"frame": _frame, "node": _node, "soak": _node}


def _table(result: dict[str, Any]) -> str:
    def row(name: str, times: dict[str, float], remark: str = "") -> str:
        return f"{name:22} {times['p50_ms']:10.2f} {times['p99_ms']:10.2f}  {remark}".rstrip()

    limit = f"{result['matrix_product_gflops']} GFLOP/s; we reach {result['share_of_limit']:.0%}"
    return "\n".join(
        [
            f"{result['engine']}, {result['threads']} threads; {result['checkpoint']}",
            f"From fp32: {result['deviation_from_fp32']}\n",
            f"{'':22} {'p50 [ms]':>10} {'p99 [ms]':>10}",
            *(row(f"  {stage}", times) for stage, times in result["stages"].items()),
            row("frame", result["frame"], f"{result['frame']['samples']} frames of 1920x1080"),
            *(
                row(name, times, f"we are {result['speedup'][name]}x as fast")
                for name, times in result["references"].items()
            ),
            f"{'matrix-product limit':22} {result['limit_ms']:10.2f} {'':10}  at {limit}",
        ]
    )

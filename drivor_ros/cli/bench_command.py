"""Time what users wait for, beside its references in the same run."""

import json
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from drivor_ros.cli import options
from drivor_ros.errors import EngineError

if TYPE_CHECKING:
    from drivor_ros.network.engine import Engine

_EPILOG = """\
  frame   four 1920x1080 images to a plan, beside plain PyTorch and the hardware's limit
  gpu     the same, also beside torch.compile, and our slower modes
  rig     four warped cameras' last message to the plan, without ROS
  inputs  decoding, warping and resizing, from 640x480 to 3840x2160
  rules   the choice with every rule, for 64 candidates and 100 objects
  node    the node over ROS, with a small network
  soak    the same for ten minutes, with the follower, while processes are killed
  busy    the same with the full-size network
  start   `drivor --help` and `drivor plan`
  eval, train, tune   those commands, on simulated drives

Without a checkpoint, seeded weights are used: nothing is downloaded."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", choices=_BENCHMARKS, default="frame")
    parser.add_argument("--frames", type=options.count, help="to time; for train, steps")
    parser.add_argument("--seconds", type=options.count, help="of node, busy (60) or soak (600)")
    parser.add_argument(
        "--encoding", choices=("jpeg", "raw", "bayer"), default="jpeg", help="of the node's cameras"
    )
    parser.add_argument("--json", action="store_true")
    options.add_network(parser)
    parser.epilog, parser.formatter_class = _EPILOG, RawDescriptionHelpFormatter


def run(arguments: Namespace) -> None:
    with TemporaryDirectory(prefix="drivor-") as folder, redirect_stdout(sys.stderr):
        result = _BENCHMARKS[arguments.what](arguments, Path(folder))
    if arguments.json:
        print(json.dumps(result, indent=2))
    else:
        _print(result)
    if not result.get("within_tolerance", True):
        raise EngineError(f"it differs too far from fp32: {result['deviation_from_fp32']}")


def _print(result: dict[str, Any]) -> None:
    if "stages" in result:
        print(_table(result))
        result = result.get("alternatives", {})
    for name, value in result.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {figure}" for key, figure in value.items())
        print(f"{name.replace('_', ' '):34} {value}")


def _checkpoint(arguments: Namespace, folder: Path, *, small: bool = False) -> str:
    from drivor_ros.benchmark.networks import SMALL, timing_file
    from drivor_ros.network.architecture import Architecture
    from drivor_ros.settings.sources import merge

    named = merge(options.sources(arguments)).get("checkpoint")
    return named or timing_file(SMALL if small else Architecture(), folder)


def _engine(arguments: Namespace, checkpoint: str) -> "Engine":
    from drivor_ros.network.engine import load_engine

    return load_engine(options.settings(arguments).updated({"checkpoint": checkpoint}))


def _network(arguments: Namespace) -> list[str]:
    settings = options.settings(arguments)
    return [
        "--device",
        settings.device,
        "--precision",
        settings.precision,
        "--threads",
        str(settings.threads),
    ]


def _frame(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.frame import measure_frame

    engine = _engine(arguments, _checkpoint(arguments, folder))
    return measure_frame(engine, options.settings(arguments), arguments.frames)


def _gpu(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.alternatives import measure_alternatives
    from drivor_ros.benchmark.frame import measure_frame
    from drivor_ros.network.devices import choose_device

    settings = options.settings(arguments)
    device, unused_gpu = choose_device(settings.device)
    if device.type != "cuda":
        why = unused_gpu or "`drivor bench` runs on a CPU"
        raise EngineError(f"this benchmark needs a CUDA device; {why}")
    engine = _engine(arguments, _checkpoint(arguments, folder))
    result = measure_frame(engine, settings, arguments.frames, compiled=True)
    return result | {"alternatives": measure_alternatives(engine, arguments.frames or 50)}


def _rig(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.pipeline import measure_pipeline

    engine = _engine(arguments, _checkpoint(arguments, folder))
    return measure_pipeline(
        engine, arguments.frames or (200 if engine.device.type == "cuda" else 5)
    )


def _inputs(arguments: Namespace, _: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.inputs import measure_inputs

    return measure_inputs(arguments.frames or 9)


def _rules(arguments: Namespace, _: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.rules import measure_rules

    return measure_rules(arguments.frames or 300)


def _node(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.node import measure_node
    from drivor_ros.benchmark.soak import measure_soak

    is_busy, network = arguments.what == "busy", _network(arguments)
    checkpoint = _checkpoint(arguments, folder, small=not is_busy)
    _engine(arguments, checkpoint)  # warms the cache
    if arguments.what == "soak":
        return measure_soak(arguments.seconds or 600, checkpoint, network, arguments.encoding)
    seconds = arguments.seconds or 60
    return measure_node(seconds, checkpoint, network, arguments.encoding, patient=is_busy)


def _start(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.commands import measure_start

    return measure_start(folder, _checkpoint(arguments, folder), _network(arguments))


def _eval(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.commands import measure_eval

    checkpoint = _checkpoint(arguments, folder)
    frames = arguments.frames or (2400 if checkpoint == "demo" else 40)
    return measure_eval(folder, checkpoint, _network(arguments), frames)


def _train(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.training import measure_training

    settings = options.settings(arguments).updated({"checkpoint": _checkpoint(arguments, folder)})
    steps, batch = (30, 64) if settings.checkpoint == "demo" else (2, 1)
    return measure_training(folder, settings, arguments.frames or steps, batch)


def _tune(arguments: Namespace, folder: Path) -> dict[str, Any]:
    from drivor_ros.benchmark.commands import measure_tune

    return measure_tune(folder, arguments.frames or 10_000)


_BENCHMARKS = {
    "frame": _frame,
    "gpu": _gpu,
    "rig": _rig,
    "inputs": _inputs,
    "rules": _rules,
    **dict.fromkeys(("node", "soak", "busy"), _node),
    "start": _start,
    "eval": _eval,
    "train": _train,
    "tune": _tune,
}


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

"""Plan once from a folder of front, back, left and right images, by the highest total."""

import json
import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from drivor_ros.cli import options
from drivor_ros.core.startup import lasting_objects
from drivor_ros.errors import EngineError, InputError

if TYPE_CHECKING:
    from drivor_ros.core.arrays import Image
    from drivor_ros.planning.plan import Plan

_LEFT_OUT = "the guard, steadiness, the checks of the sensors and the warp"
_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=options.path)
    parser.add_argument(
        "--velocity", nargs=2, type=float, metavar=("VX", "VY"), required=True, help="[m/s]"
    )
    parser.add_argument(
        "--acceleration", nargs=2, type=float, metavar=("AX", "AY"), default=(0, 0), help="[m/s²]"
    )
    parser.add_argument("--command", help="left, straight (the default), right or unknown")
    parser.add_argument("--json", action="store_true", help="print every candidate and logit")
    parser.add_argument("--search", action="store_true", help="add what the scorer's search finds")
    options.add_network(parser)


def run(arguments: Namespace) -> None:
    import numpy as np

    from drivor_ros.core.observation import CAMERAS, Command, Observation
    from drivor_ros.core.problems import Refusal
    from drivor_ros.pipeline.inference import add_search
    from drivor_ros.planning.choice import choose
    from drivor_ros.planning.context import Context

    settings = options.settings(arguments)
    if arguments.search:
        settings = settings.updated({"search": True})
    found = {name: _read(arguments.folder, name) for name in CAMERAS}
    images = {name: image for name, image in found.items() if image is not None}
    if not images:
        raise InputError(f"{arguments.folder} holds no image named {', '.join(CAMERAS)}")
    command = Command.parse(arguments.command or settings.default_command)
    observation = Observation(images, arguments.velocity, arguments.acceleration, command)

    with lasting_objects():
        from drivor_ros.network.engine import load_engine

    engine = load_engine(settings)
    for warning in engine.checkpoint.info.warnings:
        logging.getLogger(__name__).warning("%s", warning)
    proposals = add_search(engine.propose(observation), engine, observation, settings)
    candidates, logits = proposals.with_searched()
    if not np.isfinite(candidates).all() or not np.isfinite(logits).all():
        raise EngineError("the network's output is not finite")
    # Without the rules, so that the choice can be checked against the authors' own.
    context = Context(observation.velocity[0], observation.acceleration[0])
    plan = choose(proposals, context, settings, rules=())
    try:
        guarded = choose(proposals, context, settings).selected
        verdict = f"With the guard, as in the node, candidate {guarded} is chosen."
    except Refusal as refusal:
        guarded, verdict = None, f"The node would publish nothing. {refusal}"
    if arguments.json:
        arrays = {"candidates": candidates, "logits": logits, "scores": plan.totals}
        choices = {"selected": plan.selected, "left_out": _LEFT_OUT, "selected_with_guard": guarded}
        print(json.dumps({key: array.tolist() for key, array in arrays.items()} | choices))
    else:
        _print(plan)
        print(f"\nThis leaves out {_LEFT_OUT}.\n{verdict}")


def _print(plan: "Plan") -> None:
    from drivor_ros.core.observation import POSE_INTERVAL, SUB_SCORES

    selected, count = plan.selected, len(plan.totals)
    print(f"Candidate {selected} of {count}, total {plan.totals[selected]:.3f} ({plan.style})")
    sub_scores = zip(SUB_SCORES, plan.sub_scores[selected], strict=True)
    print(", ".join(f"{name} {score:.2f}" for name, score in sub_scores))
    print("\n t [s]    x [m]    y [m]  heading [rad]")
    for step, (x, y, heading) in enumerate(plan.candidates[selected], 1):
        print(f"{step * POSE_INTERVAL:6.1f} {x:8.2f} {y:8.2f} {heading:14.3f}")


def _read(folder: Path, name: str) -> "Image | None":
    import numpy as np

    from drivor_ros.inputs.images import read_file

    files = [
        f for f in folder.iterdir() if f.stem.lower() == name and f.suffix.lower() in _SUFFIXES
    ]
    if len(files) > 1:
        raise InputError(f"{' and '.join(map(str, sorted(files)))} could each be the {name} image")
    try:
        return read_file(np.fromfile(files[0], np.uint8)).to_rgb() if files else None
    except InputError as error:
        raise InputError(f"{files[0]}: {error}") from error

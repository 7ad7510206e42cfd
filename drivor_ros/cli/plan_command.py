"""Plan once from a folder of front, back, left and right images. The guard does not act."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from drivor_ros.cli import options
from drivor_ros.core.startup import lasting_objects
from drivor_ros.errors import EngineError, InputError

if TYPE_CHECKING:
    from drivor_ros.core.arrays import Image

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

    from drivor_ros.core.observation import CAMERAS, POSE_INTERVAL, SUB_SCORES, Command, Observation
    from drivor_ros.planning.scores import probabilities, totals

    settings = options.settings(arguments)
    found = {name: _read(arguments.folder, name) for name in CAMERAS}
    images = {name: image for name, image in found.items() if image is not None}
    if not images:
        raise InputError(f"{arguments.folder} holds no image named {', '.join(CAMERAS)}")
    command = Command.parse(arguments.command or settings.default_command)
    observation = Observation(images, arguments.velocity, arguments.acceleration, command)

    with lasting_objects():
        from drivor_ros.pipeline.inference import propose
        from drivor_ros.planner import load_engine

    proposals = propose(
        load_engine(settings), observation, settings.updated({"search": arguments.search})
    )
    candidates, logits = proposals.with_searched()
    if not np.isfinite(candidates).all() or not np.isfinite(logits).all():
        raise EngineError("the network's output is not finite")
    sub_scores = probabilities(logits)
    scores = totals(sub_scores, settings.weights.values())
    selected = len(scores) - 1 if proposals.searched else int(scores.argmax())
    if arguments.json:
        arrays = {"candidates": candidates, "logits": logits, "scores": scores}
        print(
            json.dumps(
                {key: array.tolist() for key, array in arrays.items()} | {"selected": selected}
            )
        )
        return
    print(f"Candidate {selected} of {len(scores)}, total {scores[selected]:.3f} ({settings.style})")
    print(", ".join(f"{n} {p:.2f}" for n, p in zip(SUB_SCORES, sub_scores[selected], strict=True)))
    print("\n t [s]    x [m]    y [m]  heading [rad]")
    for step, (x, y, heading) in enumerate(candidates[selected], 1):
        print(f"{step * POSE_INTERVAL:6.1f} {x:8.2f} {y:8.2f} {heading:14.3f}")


def _read(folder: Path, name: str) -> "Image | None":
    import numpy as np

    from drivor_ros.inputs.images import decode_file

    files = [
        f for f in folder.iterdir() if f.stem.lower() == name and f.suffix.lower() in _SUFFIXES
    ]
    if len(files) > 1:
        raise InputError(f"{' and '.join(map(str, sorted(files)))} could each be the {name} image")
    try:
        return decode_file(np.fromfile(files[0], np.uint8)) if files else None
    except InputError as error:
        raise InputError(f"{files[0]}: {error}") from error

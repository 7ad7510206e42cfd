"""What an evaluation keeps of each frame: all that figures, tuning and the plans' bag need."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.files import atomic_write
from drivor_ros.core.observation import POSE_COUNT, SUB_SCORES, Command, Proposals
from drivor_ros.core.run_folder import read_manifest
from drivor_ros.evaluation.truth.recording import Window
from drivor_ros.inputs.collector import Capture
from drivor_ros.inputs.ego import EgoState
from drivor_ros.pipeline.supervisor import Planned
from drivor_ros.planning.plan import choose
from drivor_ros.settings.schema import Settings

Records = NDArray[Any]
PLANNED, NO_IMAGES = "planned", "No images"
DRIVER, BASELINE, FIRST_CANDIDATE = range(3)  # rows of `truth`


def blank_record(candidates: int) -> Records:
    """With the search on, `candidates` counts one more place, for what it finds."""
    numbers = [
        ("time", "f8"),  # [s] from the bag's first frame
        ("pose", "f8", (4, 4)),
        ("velocity", "f8", 2),
        ("acceleration", "f8", 2),
        ("candidates", "f8", (candidates, POSE_COUNT, 3)),
        ("logits", "f4", (candidates, len(SUB_SCORES))),
        ("future", "f8", (POSE_COUNT, 3)),
        ("truth", "f8", (FIRST_CANDIDATE + candidates, len(SUB_SCORES))),
        ("latency", "f8"),  # [s] from decoding to the choice
        ("network", "f8"),  # [s] of which in the network
    ]
    others = [
        ("stamp", "i8"),
        ("selected", "i8"),
        ("epoch", "i8"),
        ("own", "?", (candidates,)),  # drivable, and not from the search
        ("stretch", "i8"),  # frames of different stretches have no common coordinates
        ("drivable", "?", (candidates,)),
        *((name, "U40") for name in ("outcome", "command", "command_source", "selected_by")),
        *((name, "U100") for name in ("frame", "child_frame")),
    ]
    record = np.zeros((), [*numbers, *others])
    for name, *_ in numbers:
        record[name] = np.nan
    return record


def restore(record: Records, settings: Settings) -> Planned:
    """A planned frame's plan."""
    frames = str(record["frame"]), str(record["child_frame"])
    motion = tuple(record["velocity"]), tuple(record["acceleration"])
    ego = EgoState(*frames, record["pose"], *motion, yaw_rate=0.0, segment=0)
    command = Command(str(record["command"])), str(record["command_source"])
    capture = Capture(
        int(record["stamp"]),
        {},
        {},
        ego,
        *command,
        epoch=int(record["epoch"]),
        correction=np.eye(4),
    )
    used = slice(-1 if np.isnan(record["logits"][-1]).all() else None)  # the search found nothing
    proposals = Proposals(record["candidates"][used], record["logits"][used], np.empty((0, 0)))
    plan = choose(proposals, ego.velocity[0], settings)
    return Planned(capture, plan.with_choice(int(record["selected"]), str(record["selected_by"])))


@dataclass(frozen=True)
class BagOutputs:
    """One bag's records, in pieces, so that memory stays flat and an interrupted run resumes."""

    name: str
    bag: Path
    folder: Path

    def pieces(self) -> Iterator[Records]:
        return (np.load(file) for file in sorted(self.folder.glob("*.npy")))

    def count(self) -> int:
        return sum(len(piece) for piece in self.pieces())

    def append(self, first: int, records: Sequence[Records]) -> None:
        with atomic_write(self.folder / f"{first:09}.npy") as scratch, scratch.open("wb") as file:
            np.save(file, np.stack(records))

    def state(self) -> dict[str, Any]:
        """`engine`, `notes`, an example of each of the `problems`, and whether it is `done`."""
        file = self.folder / "state.json"
        empty = {"done": False, "engine": "", "notes": [], "problems": {}}
        return json.loads(file.read_bytes()) if file.exists() else empty

    def save_state(self, state: dict[str, Any]) -> None:
        with atomic_write(self.folder / "state.json", overwrite=True) as scratch:
            scratch.write_text(json.dumps(state, indent=1))


class Run:
    """A folder that `drivor eval` has claimed."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder, "eval")
        self.folder = folder
        self.settings = Settings().updated(manifest["settings"])
        self.window = Window(**manifest["window"])
        self.bags = [
            BagOutputs(name, Path(path), folder.absolute() / "outputs" / name)
            for name, (path, _) in manifest["bags"].items()
        ]

    def finished(self) -> list[BagOutputs]:
        return [outputs for outputs in self.bags if outputs.state()["done"]]

"""An evaluation's folder, and each bag's saved outputs in it."""

import json
import zlib
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, ValidationError

from drivor_ros.bags.finding import BagLocation
from drivor_ros.core.files import atomic_write
from drivor_ros.core.run_folder import read_manifest
from drivor_ros.errors import DrivorError
from drivor_ros.evaluation.records import Records, upgraded
from drivor_ros.evaluation.snapshots import Snapshot, read_snapshot, write_snapshots
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.catalogue import RELEASES
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Withdrawal
from drivor_ros.settings.schema import Settings


class SavedWithdrawal(NamedTuple):
    after: int  # how many plans had been made
    stamp: int  # [ns]
    frame: str
    reason: str  # a cause's title


def as_saved(changes: Iterable[object], pipeline: Pipeline) -> list[SavedWithdrawal]:
    """The withdrawals among what the pipeline has just given."""
    plans = pipeline.supervisor.planned
    withdrawals = (each for each in changes if isinstance(each, Withdrawal))
    return [SavedWithdrawal(plans, w.stamp, w.frame, w.reason.cause.title) for w in withdrawals]


class BagState(BaseModel):
    done: bool = False
    frames: int | None = None  # once it is done
    engine: str = ""
    first_frame: float = 0.0  # [s] from the bag's start
    notes: list[str] = []
    problems: dict[str, str] = {}  # by title: an example of each problem and warning
    withdrawals: list[SavedWithdrawal] = []


@dataclass(frozen=True)
class BagOutputs:
    """One bag's records, in pieces, so that memory stays flat and an interrupted run resumes."""

    name: str
    bag: BagLocation
    folder: Path

    def pieces(self) -> Iterator[Records]:
        count = 0
        for file in sorted(self.folder.glob("[0-9]*.npy")):
            if file != self._piece(count):
                raise self._damaged(self._piece(count), "is missing")
            try:
                piece = upgraded(np.load(file))
            except Exception as error:  # a damaged header can make NumPy raise anything
                raise self._damaged(file, "is cut off or damaged") from error
            count += len(piece)
            yield piece
        if count < (self.state().frames or 0):
            raise self._damaged(self._piece(count), "is missing")

    def records(self) -> Iterator[Records]:
        return (record for piece in self.pieces() for record in piece)

    def count(self) -> int:
        return sum(len(piece) for piece in self.pieces())

    def with_snapshots(
        self, rows: Container[int] | None = None
    ) -> Iterator[tuple[Records, Snapshot]]:
        """Of all frames, or of these. Version 1 kept no snapshots, so its are empty."""
        first = 0
        for piece in self.pieces():
            wanted = [k for k in range(len(piece)) if rows is None or first + k in rows]
            snapshots = self._snapshots(first, wanted)
            yield from ((piece[k].copy(), each) for k, each in zip(wanted, snapshots, strict=True))
            first += len(piece)

    def _snapshots(self, first: int, indices: list[int]) -> list[Snapshot]:
        file = self._piece(first).with_suffix(".zip")
        if not indices or not file.exists():
            return [Snapshot()] * len(indices)
        try:
            with ZipFile(file) as archive:
                return [read_snapshot(archive, index) for index in indices]
        except (BadZipFile, KeyError, zlib.error) as error:
            raise self._damaged(file, "is cut off or damaged") from error

    def map_sketch(self) -> Any:
        """As `sketch_of` gave it, or None."""
        file = self.folder / "map.json"
        try:
            return json.loads(file.read_bytes()) if file.exists() else None
        except ValueError as error:
            raise self._damaged(file, "is cut off or damaged") from error

    def save_map_sketch(self, sketch: Any) -> None:
        with atomic_write(self.folder / "map.json", overwrite=True) as scratch:
            scratch.write_text(json.dumps(sketch))

    def append(self, first: int, records: Sequence[Records], snapshots: Sequence[Snapshot]) -> None:
        write_snapshots(self._piece(first).with_suffix(".zip"), snapshots)
        with atomic_write(self._piece(first)) as scratch, scratch.open("wb") as file:
            np.save(file, np.stack(records))

    def state(self) -> BagState:
        file = self.folder / "state.json"
        try:
            return BagState.model_validate_json(file.read_bytes()) if file.exists() else BagState()
        except ValidationError as error:
            raise self._damaged(file, "is cut off or damaged") from error

    def save_state(self, state: BagState) -> None:
        with atomic_write(self.folder / "state.json", overwrite=True) as scratch:
            scratch.write_text(json.dumps(state.model_dump(), indent=1))

    def _piece(self, first: int) -> Path:
        return self.folder / f"{first:09}.npy"

    def _damaged(self, file: Path, fault: str) -> DrivorError:
        return DrivorError(f"{file} {fault}; delete {self.folder} and evaluate again")


class Run:
    """A folder that `drivor eval` has claimed."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder, "eval")
        self.folder, self.facts = folder, manifest
        self.settings = Settings().updated(manifest["settings"])
        self.window = Window(**manifest["window"])
        self.bags = [
            BagOutputs(
                name,
                BagLocation(Path(path), tuple(map(Path, parts))),
                folder.absolute() / "outputs" / name,
            )
            for name, (path, _fingerprint, *parts) in manifest["bags"].items()
        ]

    @property
    def weights_sha256(self) -> str:
        weights: str = self.facts["weights"]
        return RELEASES[weights].sha256 if weights in RELEASES else weights

    def finished(self) -> list[BagOutputs]:
        return [outputs for outputs in self.bags if outputs.state().done]

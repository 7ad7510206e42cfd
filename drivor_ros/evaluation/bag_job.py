"""Runs the pipeline over one bag, scores what it gave, and saves that as it goes."""

import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from tqdm import tqdm

from drivor_ros.core.problems import combined
from drivor_ros.core.stamps import SECOND
from drivor_ros.core.startup import lasting_objects
from drivor_ros.errors import DrivorError, first_line
from drivor_ros.evaluation.judging import add_truth
from drivor_ros.evaluation.map_sketch import sketch_of
from drivor_ros.evaluation.outputs import BagOutputs
from drivor_ros.evaluation.records import PLANNED, Records, record_of, saved_proposals
from drivor_ros.evaluation.reuse import SavedNetwork
from drivor_ros.evaluation.snapshots import Snapshot, snapshot_of
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.scenes import Frame
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.info import read_info
from drivor_ros.pipeline.results import Job
from drivor_ros.settings.schema import Settings
from drivor_ros.world.road_map import RoadMap

if TYPE_CHECKING:
    from drivor_ros.evaluation.batches import Batches

_Network: TypeAlias = "Batches | SavedNetwork"
_PIECE_FRAMES, _PIECE_SECONDS = 200, 15.0  # whichever comes first
_RATE_NOTE = (
    "With --rate, steadiness sees only the frames taken, and withdrawals are left out: "
    "the node would plan on every frame"
)


class EarlierRun(NamedTuple):
    """An earlier run of the same bag, whose network outputs are reused."""

    outputs: BagOutputs
    settings: Settings


@dataclass(frozen=True)
class BagJob:
    outputs: BagOutputs
    settings: Settings
    window: Window
    batch: int | None = None
    source: EarlierRun | None = None
    is_shown: bool = True  # else only its figures are wanted
    shows_progress: bool = True

    def attempt(self) -> str:
        """Why the bag failed, or ''. One bad bag must not lose the rest."""
        try:
            if not self.outputs.state().done:
                self._evaluate()
        except (DrivorError, OSError) as error:
            return str(error)
        except Exception as error:
            return f"{type(error).__name__}: {first_line(error)}"
        return ""

    def _evaluate(self) -> None:
        outputs, settings, window = self.outputs, self.settings, self.window
        checkpoint = read_info(settings.checkpoint)
        with outputs.bag.open() as bag:
            # A missing topic is reported before the network is downloaded and compiled for nothing.
            recording = Recording(bag, settings, checkpoint)
            saver, network, candidates = _Saver(outputs, recording), None, 0
            if recording.has_images:
                network = self._start_network(recording, saver)
                candidates = checkpoint.architecture.candidates + (1 if settings.search else 0)
            front = recording.topics["front"]
            if first := next(bag.messages([front]), None):
                saver.state.first_frame = (first.time - bag.start) / SECOND
            total = window.share((bag.end - bag.start) / SECOND, bag.counts[front])
            frames = self._ended_frames(recording, network, saver.saved)
            try:
                for frame in tqdm(
                    frames,
                    outputs.name,
                    total,
                    initial=saver.saved,
                    unit="frame",
                    disable=None if self.shows_progress else True,
                ):
                    shown = snapshot_of(frame, settings) if self.is_shown else Snapshot()
                    saver.add(_record(frame, candidates, settings), shown, frame.job)
            finally:
                saver.save()
        if network and window.rate == math.inf:
            saver.state.withdrawals = network.withdrawals
        if recording.road_map and self.is_shown:
            self._sketch(recording.road_map)
        saver.state.done, saver.state.frames = True, saver.saved
        outputs.save_state(saver.state)

    def _start_network(self, recording: Recording, saver: "_Saver") -> _Network:
        network: _Network
        if self.source:
            network = SavedNetwork(recording.pipeline, *self.source)
            warnings = read_info(self.settings.checkpoint).warnings
        else:
            # A bag without images needs no torch, nor does a run that is reused.
            with lasting_objects():
                from drivor_ros.evaluation.batches import Batches
                from drivor_ros.network.engine import shared_engine

            engine = shared_engine(self.settings)
            network, warnings = Batches(recording.pipeline, engine, self.batch), engine.warnings
        if saver.saved and saver.state.engine != str(network):
            raise DrivorError(
                f"it was begun with {saver.state.engine}, and would go on with {network}"
            )
        saver.state.engine = str(network)
        recording.notes |= {str(warning).rstrip(".") for warning in warnings}
        if self.window.rate < math.inf:
            recording.notes.add(_RATE_NOTE)
        return network

    def _ended_frames(
        self, recording: Recording, network: "_Network | None", first: int
    ) -> Iterator[Frame]:
        """From number `first` on. Earlier ones pass the checks and the choice, which remember."""
        saved = self.outputs.records()
        waiting: deque[Frame] = deque()
        for state, begun, completed in recording.steps(self.window, lambda number: number >= first):
            if network and state:
                done = [frame.job for frame in begun if frame.number < first]
                for job, record in zip(done, saved, strict=False):
                    if record["outcome"] == PLANNED:
                        job.proposals = saved_proposals(record, job.settings)
                network.submit(begun, state)
            waiting.extend(completed)
            while waiting and (network is None or waiting[0].job.has_ended):
                yield waiting.popleft()
        if network:
            network.drain()
        yield from waiting

    def _sketch(self, road_map: RoadMap) -> None:
        poses = np.vstack([np.empty((0, 3)), *(p["scene_pose"] for p in self.outputs.pieces())])
        if len(places := poses[np.isfinite(poses[:, 0]), :2]):
            self.outputs.save_map_sketch(sketch_of(road_map, places))


class _Saver:
    def __init__(self, outputs: BagOutputs, recording: Recording) -> None:
        self._outputs, self._recording = outputs, recording
        self.state, self.saved = outputs.state(), outputs.count()
        self._piece: list[Records] = []
        self._snapshots: list[Snapshot] = []
        self._saved_at = time.monotonic()

    def add(self, record: Records, snapshot: Snapshot, job: Job) -> None:
        for problem in combined([job.problem, *job.warnings] if job.problem else job.warnings):
            self.state.problems.setdefault(problem.cause.title, str(problem))
        self._piece.append(record)
        self._snapshots.append(snapshot)
        if len(self._piece) >= _PIECE_FRAMES or time.monotonic() - self._saved_at > _PIECE_SECONDS:
            self.save()

    def save(self) -> None:
        notes = {*self.state.notes, *self._recording.notes, *self._recording.bag.warnings}
        self.state.notes = sorted(notes)
        self._outputs.save_state(self.state)
        if self._piece:
            self._outputs.append(self.saved, self._piece, self._snapshots)
        self.saved += len(self._piece)
        self._piece, self._snapshots, self._saved_at = [], [], time.monotonic()


def _record(frame: Frame, candidates: int, settings: Settings) -> Records:
    record = record_of(frame.job, candidates)
    record["time"] = frame.time
    add_truth(record, frame, settings)
    return record

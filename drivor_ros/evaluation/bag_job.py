"""Runs the pipeline over one bag, scores what it gave, and saves that as it goes."""

import math
import time
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from drivor_ros.core.observation import POSE_COUNT, SUB_SCORES
from drivor_ros.core.problems import combined
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import DrivorError, first_line
from drivor_ros.evaluation.measures import all_paths
from drivor_ros.evaluation.outputs import BagOutputs
from drivor_ros.evaluation.records import DRIVER, PLANNED, Records, record_of, saved_proposals
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.scenes import Frame
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.info import read_info
from drivor_ros.pipeline.results import Job
from drivor_ros.settings.schema import Settings

if TYPE_CHECKING:
    from drivor_ros.evaluation.batches import Batches

_PIECE_FRAMES, _PIECE_SECONDS = 200, 15.0  # whichever comes first
_RATE_NOTE = (
    "With --rate, steadiness sees only the frames taken, and withdrawals are left out: "
    "the node would plan on every frame"
)


def try_bag(outputs: BagOutputs, settings: Settings, window: Window, batch: int | None) -> str:
    """Why the bag failed, or ''. One bad bag must not lose the rest."""
    try:
        if not outputs.state().done:
            _evaluate(outputs, settings, window, batch)
    except (DrivorError, OSError) as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {first_line(error)}"
    return ""


def _evaluate(outputs: BagOutputs, settings: Settings, window: Window, batch: int | None) -> None:
    checkpoint = read_info(settings.checkpoint)
    with outputs.bag.open() as bag:
        # A missing topic is reported before the network is downloaded and compiled for nothing.
        recording = Recording(bag, settings, checkpoint)
        saver, batches, candidates = _Saver(outputs, recording), None, 0
        if recording.has_images:
            batches = _start_network(recording, batch, saver)
            candidates = checkpoint.architecture.candidates + (1 if settings.search else 0)
            if window.rate < math.inf:
                recording.notes.add(_RATE_NOTE)
        frames = _ended_frames(recording, window, batches, outputs, saver.saved)
        total = window.share((bag.end - bag.start) / SECOND, bag.counts[recording.topics["front"]])
        try:
            for frame in tqdm(
                frames, outputs.name, total, initial=saver.saved, unit="frame", disable=None
            ):
                saver.add(_record(frame, candidates, settings), frame.job)
        finally:
            saver.save()
    if batches and window.rate == math.inf:
        saver.state.withdrawals = batches.withdrawals
    saver.state.done, saver.state.frames = True, saver.saved
    outputs.save_state(saver.state)


class _Saver:
    def __init__(self, outputs: BagOutputs, recording: Recording) -> None:
        self._outputs, self._recording = outputs, recording
        self.state, self.saved = outputs.state(), outputs.count()
        self._piece: list[Records] = []
        self._saved_at = time.monotonic()

    def add(self, record: Records, job: Job) -> None:
        for problem in combined([job.problem, *job.warnings] if job.problem else job.warnings):
            self.state.problems.setdefault(problem.cause.title, str(problem))
        self._piece.append(record)
        if len(self._piece) >= _PIECE_FRAMES or time.monotonic() - self._saved_at > _PIECE_SECONDS:
            self.save()

    def save(self) -> None:
        notes = {*self.state.notes, *self._recording.notes, *self._recording.bag.warnings}
        self.state.notes = sorted(notes)
        self._outputs.save_state(self.state)
        if self._piece:
            self._outputs.append(self.saved, self._piece)
        self.saved += len(self._piece)
        self._piece, self._saved_at = [], time.monotonic()


def _start_network(recording: Recording, batch: int | None, saver: _Saver) -> "Batches":
    # A bag without images needs no torch.
    from drivor_ros.evaluation.batches import Batches
    from drivor_ros.network.engine import shared_engine

    engine = shared_engine(recording.pipeline.settings)
    batches = Batches(recording.pipeline, engine, batch)
    if saver.saved and saver.state.engine != str(batches):
        raise DrivorError(f"it was begun with {saver.state.engine}, and would go on with {batches}")
    saver.state.engine = str(batches)
    recording.notes |= {str(warning).rstrip(".") for warning in engine.warnings}
    return batches


def _ended_frames(
    recording: Recording, window: Window, batches: "Batches | None", outputs: BagOutputs, first: int
) -> Iterator[Frame]:
    """From number `first` on. Earlier ones pass the checks and the choice, which remember."""
    saved = outputs.records()
    waiting: deque[Frame] = deque()
    for state, begun, completed in recording.steps(window, lambda number: number >= first):
        if batches and state:
            for frame in begun:
                if frame.number < first and (record := next(saved))["outcome"] == PLANNED:
                    frame.job.proposals = saved_proposals(record, frame.job.settings)
            batches.submit([frame.job for frame in begun], state)
        waiting.extend(completed)
        while waiting and (batches is None or waiting[0].job.has_ended):
            yield waiting.popleft()
    if batches:
        batches.drain()
    yield from waiting


def _record(frame: Frame, candidates: int, settings: Settings) -> Records:
    record = record_of(frame.job, candidates)
    record["time"] = frame.time
    if frame.stretch and frame.scene and frame.future is not None and not frame.job.problem:
        record["stretch"], record["future"] = frame.stretch.first_message, frame.future[:POSE_COUNT]
        paths = np.vstack([all_paths(record[None])[0], record["slowed"][None]])
        usable = (np.abs(paths) < 1e4).all(axis=(1, 2))
        reference = DRIVER if usable[DRIVER] else None
        scores = score(paths[usable], frame.scene, settings.vehicle, reference)
        truth = np.full((len(paths), len(SUB_SCORES)), np.nan)
        truth[usable] = scores.sub_scores
        record["truth"], record["slowed_truth"] = truth[:-1], truth[-1]
    return record

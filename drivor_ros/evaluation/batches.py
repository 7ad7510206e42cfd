"""Schedules the pipeline over a bag: the network in batches, and every decision in its order."""

from drivor_ros.core.observation import Proposals
from drivor_ros.evaluation.outputs import SavedWithdrawal, as_saved
from drivor_ros.evaluation.snapshots import cameras_jpeg
from drivor_ros.evaluation.truth.scenes import Frame
from drivor_ros.inputs.capture import InputState
from drivor_ros.network.backends.staged import PendingBatch
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job

# A job to finish, or None for a review, with the inputs as they were at that moment.
_Turn = tuple[Job | None, InputState]
_MAX_TURNS = 5000  # then a batch starts unfilled: its cameras have stopped


class Batches:
    """While a GPU runs one batch, the next is read and decoded and the last is scored."""

    def __init__(self, pipeline: Pipeline, engine: Engine, size: int | None) -> None:
        self._pipeline, self._engine = pipeline, engine
        self._size = size or 1
        self._filling: list[_Turn] = []
        self._running: list[_Turn] = []
        self._pending: PendingBatch | None = None  # the network's part of those that run
        self.withdrawals: list[SavedWithdrawal] = []

    def __str__(self) -> str:
        if self._size == 1:
            return str(self._engine)
        return f"{self._engine}, in batches of {self._size}"

    def submit(self, frames: list[Frame], state: InputState) -> None:
        """What one message brought about. A job that has its proposals skips the network."""
        self._filling.append((None, state))
        for frame in frames:
            job = frame.job
            is_alone = self._size == 1 and not job.proposals
            self._pipeline.observe(job, self._engine if is_alone else None)
            if job.proposals:
                job.release_images()
            else:
                frame.cameras = self._cameras_of(job)
            self._filling.append((job, state))
            if len(_observed(self._filling)) == self._size:
                self._advance()
        if self._size == 1 or len(self._filling) > _MAX_TURNS:
            self._advance()

    def drain(self) -> None:
        self._advance()
        self._conclude(self._running, self._pending() if self._pending else [])
        self._running, self._pending = [], None

    def _advance(self) -> None:
        earlier, results = self._running, self._pending() if self._pending else []
        turns, self._filling = self._filling, []
        observations = [job.observation for job in _observed(turns) if job.observation]
        if self._size == 1 or not observations:  # exactly as the node does it
            self._running, self._pending = [], None
            self._conclude(earlier, results)
            self._conclude(turns, [self._engine.propose(each) for each in observations])
            return
        # Always full: kernels, and so their rounding, are chosen by the batch's size.
        padding = observations[:1] * (self._size - len(observations))
        self._running, self._pending = turns, self._engine.start_batch(observations + padding)
        self._conclude(earlier, results)

    def _conclude(self, turns: list[_Turn], results: list[Proposals]) -> None:
        for job, proposals in zip(_observed(turns), results, strict=False):
            self._pipeline.infer(job, self._engine, proposals)
        for turn_job, state in turns:
            if turn_job is None:
                self._note(self._pipeline.review(state))
            else:
                self._note(self._pipeline.finish(turn_job, state))
                turn_job.release_images()

    def _note(self, publication: object) -> None:
        self.withdrawals += as_saved([publication], self._pipeline)

    def _cameras_of(self, job: Job) -> bytes:
        """A frame that is refused for its pictures is shown with them too."""
        info = self._engine.checkpoint.info
        if job.observation:
            images = job.observation.images
            attention = self._engine.attention(images) if job.settings.view.attention else None
            return cameras_jpeg(images, info, attention)
        images = self._pipeline.observer.preview(job.capture) if job.capture else {}
        return cameras_jpeg(images, info, None) if "front" in images else b""


def _observed(turns: list[_Turn]) -> list[Job]:
    return [job for job, _ in turns if job and job.observation]

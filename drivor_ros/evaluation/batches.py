"""The node's pipeline over a bag's captures, a batch at a time."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.problems import Problem, Refusal
from drivor_ros.evaluation.truth.recording import Frame
from drivor_ros.inputs.collector import Capture
from drivor_ros.inputs.observer import Observer
from drivor_ros.pipeline.inference import add_search
from drivor_ros.pipeline.supervisor import Planned
from drivor_ros.planning.plan import Plan, choose
from drivor_ros.settings.schema import Settings

if TYPE_CHECKING:
    from drivor_ros.network.engine import Engine


@dataclass
class Job:
    capture: Capture
    observation: Observation | None  # until the job has ended
    latency: float  # [s] its share of the work from decoding to the choice
    plan: Plan | None = None
    problem: Problem | None = None  # why it ended without one


class Pipeline:
    """While a GPU runs one batch, the next is read and decoded and the last is scored."""

    def __init__(
        self, engine: "Engine", settings: Settings, batch: int | None, latest: Planned | None
    ) -> None:
        self._engine, self._settings, self._latest = engine, settings, latest
        self._batch = batch or engine.batch_size
        self.architecture = engine.checkpoint.network.architecture
        self.observer = Observer(settings, engine.checkpoint.rig, self.architecture.image_size)
        self._open: list[Job] = []
        self._running: tuple[list[Job], Callable[[], list[Proposals]]] = [], list

    def __str__(self) -> str:
        return str(self._engine) + f", in batches of {self._batch}" * (self._batch > 1)

    def submit(self, capture: Capture) -> Job:
        start = time.perf_counter()
        observation = self.observer.observe(capture)
        job = Job(replace(capture, images={}), observation, time.perf_counter() - start)
        self._open.append(job)
        if len(self._open) == self._batch:
            self._advance()
        return job

    def settle(self, frames: Iterable[Frame[Job]]) -> Iterator[Frame[Job]]:
        """The same frames in order, each once its job has ended, and with that job's problem."""
        waiting: deque[Frame[Job]] = deque()
        for frame in frames:
            waiting.append(frame)
            yield from _ended(waiting)
        self._advance()  # starts what is left
        self._advance()  # and ends it
        yield from _ended(waiting)

    def _advance(self) -> None:
        jobs, finish = self._running
        results = finish()
        self._running, self._open = (self._open, self._start(self._open)), []
        for job, proposals in zip(jobs, results, strict=False):
            self._choose(job, proposals)

    def _start(self, jobs: list[Job]) -> Callable[[], list[Proposals]]:
        observations = [job.observation for job in jobs if job.observation]
        if self._batch == 1 or not jobs:  # exactly as the node does it
            return [self._engine.propose(observation) for observation in observations].copy
        # Always full: kernels, and so their rounding, are chosen by the batch's size.
        return self._engine.start_batch(observations + observations[:1] * (self._batch - len(jobs)))

    def _choose(self, job: Job, proposals: Proposals) -> None:
        assert job.observation
        capture, ego, settings = job.capture, job.capture.ego, self._settings
        proposals = add_search(
            proposals, self._engine, job.observation, settings, ego.yaw_rate, capture.stamp
        )
        start, job.observation = time.perf_counter(), None
        previous = self._latest.seen_from(capture) if self._latest else None
        try:
            job.plan = choose(proposals, ego.velocity[0], settings, previous)
            self._latest = Planned(capture, job.plan)
        except Refusal as refusal:
            job.problem = refusal.problem
        job.latency += sum(proposals.timings.values()) + time.perf_counter() - start


def _ended(waiting: deque[Frame[Job]]) -> Iterator[Frame[Job]]:
    while waiting:
        if job := waiting[0].result:
            if job.observation:
                return
            waiting[0].problem = job.problem
        yield waiting.popleft()

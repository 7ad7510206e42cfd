"""The planning loop: messages in, the network on its own thread, plans out.

All state belongs to the executor's thread. Only `_infer` runs on the worker's.
"""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rclpy.node import Node

from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import first_line
from drivor_ros.inputs.channels import channels
from drivor_ros.inputs.collector import Capture, Collector, Outcome
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.inference import propose
from drivor_ros.pipeline.status import Status, input_statuses
from drivor_ros.pipeline.supervisor import Planned, Supervisor
from drivor_ros.ros.outputs import Outputs, Seen
from drivor_ros.ros.subscriptions import Subscriptions
from drivor_ros.ros.worker import Worker
from drivor_ros.settings.schema import Settings

# With nothing arriving or running for this long, frames that still wait are given up. That is
# what keeps a lock-step player from waiting for ever.
_IDLE_FLUSH = 4.0  # [s] longer than Fast DDS takes to resend a lost message


@dataclass
class _Job:
    capture: Capture
    completed: float  # [s] steady time at which its last message came
    seen: Seen | None = None
    timings: dict[str, float] = field(default_factory=dict)  # [s]
    result: Proposals | Problem | None = None


class PlanningLoop:
    def __init__(self, node: Node, settings: Settings, engine: Engine) -> None:
        self._node = node
        self._engine = engine
        rig, size = engine.checkpoint.rig, engine.checkpoint.network.architecture.image_size
        self._collector = Collector(settings, list(rig))
        self._observer = Observer(settings, rig, size)
        self._supervisor = Supervisor(settings, self._collector)
        self._outputs = Outputs(node, engine)
        self._published: Planned | None = None
        self._job: _Job | None = None  # that made the standing plan
        self._latencies: deque[tuple[float, float]] = deque(maxlen=1000)
        self._active = time.monotonic()
        self._finished: deque[_Job] = deque()
        self._wake = node.create_guard_condition(self._collect)
        self._worker = Worker("inference", self._infer)
        self.subscriptions = Subscriptions(
            node, channels(settings, list(rig)), self._receive, self._collector.announce
        )
        self.subscriptions.refresh()

    def rerank(self, settings: Settings) -> None:
        self._supervisor.rerank(settings, self._now())
        self._publish()

    def watch(self) -> None:
        if self._worker.busy_for:
            self._active = time.monotonic()
        elif time.monotonic() - self._active > _IDLE_FLUSH:
            self._dispatch(list(self._collector.flush()))
        if hang := self._hang():
            self._supervisor.withdraw(hang)
        self._supervisor.review(self._now())
        self._publish()

    def close(self) -> bool:
        """Withdraw the plan. False if the network is still running."""
        self._supervisor.withdraw(problem := Problem(Cause.SHUTDOWN, "the node was stopped"))
        self._publish(problem)
        stopped = self._worker.stop(timeout=0.5)
        self._outputs.close()
        return stopped

    def status(self) -> Status:
        if self._supervisor.standing:
            return Status("planner", "Planning", self._supervisor.doubts(), {"state": "planning"})
        return Status("planner", "", [self._why_no_plan()], {"state": "no plan"})

    def details(self) -> list[Status]:
        now, topics = self._now(), self.subscriptions.topics
        inputs = input_statuses(self._collector, self._observer.fits, topics, now)
        if standing := self._supervisor.standing:
            capture = standing.capture
            inputs[-1].values = {"command": capture.command, "source": capture.command_source}
        wrong = self.subscriptions.problems.items()
        return [self._network(), *inputs, *(Status(f"{r} topic", "", [p]) for r, p in wrong)]

    def _now(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    def _receive(self, role: str, message: Any) -> None:
        self._active, epoch = time.monotonic(), self._collector.epoch
        self._dispatch(self._collector.add(role, message, self._now()))
        if self._collector.epoch != epoch:
            self.watch()

    def _dispatch(self, outcomes: list[Outcome]) -> None:
        jobs = []
        for outcome in outcomes:
            if not isinstance(outcome, Capture):
                self._drop(outcome.stamp, outcome.problem)
                continue
            try:
                self._supervisor.admit(outcome, self._now())
                jobs.append(_Job(outcome, self._active))
            except Refusal as refusal:
                self._drop(outcome.stamp, refusal.problem)
        if not jobs:
            return
        # One message can complete several sets. Simulated time waits for them all; real time
        # does not.
        kept = len(jobs) if self._node.get_clock().ros_time_is_active else 1
        for job in self._worker.submit(jobs[-kept:]) + jobs[:-kept]:
            self._drop(job.capture.stamp, Problem(Cause.SUPERSEDED, "a newer one is complete"))

    def _infer(self, job: _Job) -> None:
        try:
            start = time.monotonic()
            observation = self._observer.observe(job.capture)
            job.seen = Seen(job.capture.stamp, observation.images)
            job.timings["decode"] = time.monotonic() - start
            yaw_rate, seed = job.capture.ego.yaw_rate, job.capture.stamp
            job.result = propose(
                self._engine, observation, self._supervisor.settings, yaw_rate, seed
            )
            job.timings |= job.result.timings
        except Refusal as refusal:
            job.result = refusal.problem
        except Exception as error:  # whatever the device throws, the node must say so and go on
            job.result = Problem(Cause.INFERENCE_FAILED, first_line(error))
        self._finished.append(job)
        self._wake.trigger()

    def _collect(self) -> None:
        while self._finished:
            job = self._finished.popleft()
            problem = (
                self._adopt(job, job.result) if isinstance(job.result, Proposals) else job.result
            )
            if problem is None:
                self._outputs.acknowledge(job.capture.stamp, None)
                continue
            self._drop(job.capture.stamp, problem)
            if job.seen and not self._supervisor.standing:
                self._outputs.show(job.seen, None, self._supervisor.settings)

    def _adopt(self, job: _Job, proposals: Proposals) -> Problem | None:
        try:
            self._supervisor.accept(job.capture, proposals, self._now())
        except Refusal as refusal:
            return refusal.problem
        self._job = job
        self._publish()
        return None

    def _drop(self, stamp: int, problem: Problem) -> None:
        self._supervisor.drop(problem)
        self._publish()
        self._outputs.acknowledge(stamp, problem)

    def _publish(self, reason: Problem | None = None) -> None:
        """Bring the topics up to date with the supervisor."""
        standing, settings = self._supervisor.standing, self._supervisor.settings
        if standing is self._published:
            return
        if standing and (job := self._job) and job.seen:
            self._outputs.publish_path(standing, settings)
            if "node" not in job.timings:  # else this is a re-rank
                latency = time.monotonic() - job.completed, (self._now() - job.seen.stamp) / SECOND
                job.timings["node"], job.timings["age"] = latency
                self._latencies.append(latency)
            self._outputs.publish_details(standing, job.timings, settings)
            self._outputs.show(job.seen, standing, settings)
        elif self._published:
            odometry = self._collector.odometry
            frame = (
                odometry.samples[-1] if odometry.samples else self._published.capture.ego
            ).frame
            reason = reason or self._why_no_plan()
            self._outputs.withdraw(reason, self._now(), frame, odometry.correction, settings)
        self._published = standing

    def _hang(self) -> Problem | None:
        if (busy := self._worker.busy_for) > self._supervisor.settings.inference_timeout:
            return Problem(Cause.INFERENCE_HUNG, f"one frame has taken {busy:.1f} s")
        return None

    def _why_no_plan(self) -> Problem:
        required = self._collector.health
        mistyped = (p for role, p in self.subscriptions.problems.items() if role in required)
        return self._hang() or next(mistyped, None) or self._supervisor.why_no_plan(self._now())

    def _network(self) -> Status:
        engine, supervisor = self._engine, self._supervisor
        values: dict[str, object] = {
            "device": f"{engine.device} ({engine.hardware})",
            "precision": engine.precision,
            "checkpoint": engine.checkpoint.name,
            "checkpoint_sha256": engine.checkpoint.sha256,
            "style": supervisor.settings.style,
            "frames_planned": supervisor.planned,
            "frames_dropped": supervisor.dropped.total(),
            **{f"dropped: {cause.title}": count for cause, count in supervisor.dropped.items()},
        }
        if self._latencies:
            for percent in 50, 99:
                node, age = 1000 * np.percentile(self._latencies, percent, axis=0)
                values[f"latency_p{percent}_ms"] = f"{age:.1f}"
                values[f"processing_p{percent}_ms"] = f"{node:.1f}"
        problems = [Problem(Cause.PRECISION_REFUSED, engine.warning)] if engine.warning else []
        if engine.checkpoint.simulator_only:
            problems.append(
                Problem(Cause.SIMULATOR_ONLY, "the demo checkpoint has seen no real road")
            )
        return Status("network", str(engine), problems, values)

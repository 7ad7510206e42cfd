"""Schedules the pipeline for the node: messages in, the network on its own thread, plans out.

All state belongs to the executor's thread. Only `_infer` runs on the worker's.
"""

import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.core.status import Status
from drivor_ros.errors import first_line
from drivor_ros.inputs.capture import InputState
from drivor_ros.inputs.channels import channels
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job, Publication, Withdrawal
from drivor_ros.pipeline.status import input_statuses, planning_status
from drivor_ros.ros.outputs import Outputs
from drivor_ros.ros.subscriptions import Subscriptions
from drivor_ros.ros.worker import Worker
from drivor_ros.settings.schema import Settings

# With nothing arriving or running for this long, frames that still wait are given up. That is
# what keeps a lock-step player from waiting for ever.
_IDLE_FLUSH = 4.0  # [s] longer than Fast DDS takes to resend a lost message


class _Queued(NamedTuple):
    job: Job
    completed: float  # [s] steady time at which its last message came


class PlanningLoop:
    def __init__(self, node: Node, settings: Settings, engine: Engine) -> None:
        self._node = node
        self._engine = engine
        self._pipeline = Pipeline(settings, engine.checkpoint.info)
        self._outputs = Outputs(node, engine, settings)
        self._latest: _Queued | None = None  # that made a plan
        self._latencies: deque[tuple[float, float]] = deque(maxlen=1000)
        self._active = time.monotonic()
        self._inferred: deque[_Queued] = deque()
        self._wake = node.create_guard_condition(self._collect)
        self._worker = Worker("inference", self._infer)
        wanted = channels(settings, engine.checkpoint.info.cameras)
        self.subscriptions = Subscriptions(node, wanted, self._receive, self._pipeline.announce)
        self.discover()

    def discover(self) -> None:
        """Looks at who else is on the graph."""
        self.subscriptions.refresh()
        self._outputs.trajectory.look_for_rivals()

    def change_settings(self, settings: Settings) -> None:
        self._publish(self._pipeline.change_settings(settings, self._state()))

    def watch(self) -> None:
        if self._worker.busy_for:
            self._active = time.monotonic()
        elif time.monotonic() - self._active > _IDLE_FLUSH:
            self._dispatch(self._pipeline.flush(self._now()))
        if hang := self._hang():
            self._publish(self._pipeline.withdraw(hang, self._state()))
        self._publish(self._pipeline.review(self._state()))
        self._outputs.trajectory.go_on_braking(self._now(), self._pipeline.settings)

    def close(self) -> bool:
        """Withdraw the plan. False if the network is still running."""
        shutdown = Problem(Cause.SHUTDOWN, "the node was stopped")
        self._publish(self._pipeline.withdraw(shutdown, self._state()))
        stopped = self._worker.stop(timeout=0.5)
        self._outputs.close()
        return stopped

    def status(self) -> Status:
        supervisor = self._pipeline.supervisor
        if decision := supervisor.drivable:
            rival = self._outputs.trajectory.problem
            return planning_status(decision, supervisor.doubts() + ([rival] if rival else []))
        state = self._state()
        required = *state.stamps, "objects"
        mistyped = (p for role, p in self.subscriptions.problems.items() if role in required)
        reason = self._hang() or next(mistyped, None) or supervisor.why_no_plan(state)
        return Status("planner", "", [reason], {"state": "no plan"})

    def details(self) -> list[Status]:
        inputs = input_statuses(self._pipeline, self.subscriptions.topics, self._now())
        wrong = self.subscriptions.problems.items()
        return [self._network(), *inputs, *(Status(f"{r} topic", "", [p]) for r, p in wrong)]

    def _now(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    def _state(self) -> InputState:
        return self._pipeline.state(self._now())

    def _receive(self, role: str, message: Any, age: int) -> None:
        """`age` [ns] is not zero for a latched message from before the subscription."""
        self._active, now = time.monotonic(), self._now()
        idle = self._engine if self._worker.is_idle else None
        jobs = self._pipeline.receive(role, message, now, age, idle)
        self._publish(self._pipeline.review(self._pipeline.state(now)))
        self._dispatch(jobs)

    def _dispatch(self, jobs: list[Job]) -> None:
        complete = []
        for job in jobs:
            if job.problem:
                self._finish(_Queued(job, self._active))
            else:
                complete.append(_Queued(job, self._active))
        if not complete:
            return
        # One message can complete several sets. Simulated time waits for them all; real time
        # does not.
        kept = len(complete) if self._node.get_clock().ros_time_is_active else 1
        for skipped in self._worker.submit(complete[-kept:]) + complete[:-kept]:
            skipped.job.problem = Problem(Cause.SUPERSEDED, "a newer one is complete")
            self._finish(skipped)

    def _infer(self, queued: _Queued) -> None:
        try:
            self._pipeline.observe(queued.job, self._engine)
            self._pipeline.infer(queued.job, self._engine)
        except Exception as error:  # whatever the device throws, the node must say so and go on
            queued.job.problem = Problem(Cause.INFERENCE_FAILED, first_line(error))
        self._inferred.append(queued)
        self._wake.trigger()

    def _collect(self) -> None:
        while self._inferred:
            self._finish(self._inferred.popleft())

    def _finish(self, queued: _Queued) -> None:
        job = queued.job
        publication = self._pipeline.finish(job, self._state())
        if job.decision:
            self._latest = queued
        self._publish(publication)
        self._outputs.acknowledge(job)
        if not self._pipeline.supervisor.standing:
            self._outputs.show(job, None, self._pipeline.settings)

    def _publish(self, publication: Publication | None) -> None:
        settings = self._pipeline.settings
        if isinstance(publication, Withdrawal):
            self._outputs.withdraw(publication, settings)
        elif publication and self._latest:
            self._outputs.publish_path(publication, settings)
            job = self._latest.job
            if publication is job.decision:  # else this is a re-rank
                job.timings["node"] = time.monotonic() - self._latest.completed
                job.timings["age"] = (self._now() - job.stamp) / SECOND
                self._latencies.append((job.timings["node"], job.timings["age"]))
            self._outputs.publish_route(publication)
            self._outputs.publish_details(publication, job.timings, settings)
            self._outputs.show(job, publication, settings)

    def _hang(self) -> Problem | None:
        if (busy := self._worker.busy_for) > self._pipeline.settings.inference_timeout:
            return Problem(Cause.INFERENCE_HUNG, f"one frame has taken {busy:.1f} s")
        return None

    def _network(self) -> Status:
        engine, supervisor = self._engine, self._pipeline.supervisor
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
        return Status("network", str(engine), engine.warnings, values)

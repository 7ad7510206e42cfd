"""The one place where the stages are wired. A front end only says when each of them runs.

For each message: `receive`, then `review`. For each job: `observe` and `infer`, which may run on
one other thread, then `finish`.
"""

from typing import Any

from drivor_ros.core.observation import Proposals
from drivor_ros.core.problems import Cause, Problem, Refusal, combined
from drivor_ros.core.stamps import SECOND
from drivor_ros.core.stopwatch import timed
from drivor_ros.core.view import DECODE
from drivor_ros.inputs.capture import Capture, InputState
from drivor_ros.inputs.collector import Collector, Outcome
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.backend import Backend
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.inference import add_search
from drivor_ros.pipeline.results import Job, Publication, Withdrawal
from drivor_ros.pipeline.supervisor import Supervisor
from drivor_ros.planning.warm_up import compile_rules
from drivor_ros.settings.schema import Settings

# With these, a plan is made but not given to a controller.
_WITHHOLDING = {Cause.UNCALIBRATED, Cause.MAP_UNPLACED}


class Pipeline:
    """`now` is always ROS time in nanoseconds: the node's clock, a bag's or the simulator's."""

    def __init__(self, settings: Settings, checkpoint: CheckpointInfo) -> None:
        compile_rules()
        self.collector = Collector(settings, checkpoint.cameras)
        self.observer = Observer(settings, checkpoint.rig, checkpoint.image_size)
        self.supervisor = Supervisor(settings)

    @property
    def settings(self) -> Settings:
        return self.supervisor.settings

    def announce(self, role: str) -> None:
        """This input has a publisher."""
        self.collector.announce(role)

    def receive(
        self, role: str, message: Any, now: int, age: int = 0, idle: Backend | None = None
    ) -> list[Job]:
        """A job for each front frame that this message completes, or ends without a capture.

        `age` [ns] is how long a latched message had been waiting. While no job is under way, the
        `idle` back end starts on the next frame's pictures as they come. That changes no result.
        """
        dropped = self.collector.take(role, message, now, age)
        if idle:
            for frame in self.collector.likely_next():
                self.observer.start_on(frame.stream, frame.payload, frame.stamp, idle.look)
        outcomes = [*dropped, *self.collector.resolve(now)]
        return [self._begin(outcome, now) for outcome in outcomes]

    def flush(self, now: int) -> list[Job]:
        """Gives up on the front frames that still wait for their other inputs."""
        return [self._begin(dropped, now) for dropped in self.collector.flush()]

    def state(self, now: int) -> InputState:
        return self.collector.state(now)

    def review(self, state: InputState) -> Publication | None:
        """Also to be called as time passes without a message."""
        return self.supervisor.review(state)

    def observe(self, job: Job, backend: Backend | None = None) -> None:
        """Decodes, warps and checks the images. A `backend` does that its own way, and encodes."""
        if job.problem or job.capture is None:
            return
        look = backend.look if backend else None
        try:
            with timed(job.timings, DECODE):
                job.observation, job.picture_warnings = self.observer.observe(job.capture, look)
        except Refusal as refusal:
            job.problem = refusal.problem
            return
        if encoded := job.observation.encoded:
            job.timings[DECODE] -= sum(encoded.timings.values())
        job.warnings += job.picture_warnings

    def infer(self, job: Job, backend: Backend, proposals: Proposals | None = None) -> None:
        """Runs the network, unless a batch has already given the `proposals`, and the search."""
        if job.observation is None or job.capture is None:
            return
        job.proposals = add_search(
            proposals or backend.propose(job.observation),
            backend,
            job.observation,
            job.settings,
            job.capture.ego.yaw_rate,
            seed=job.stamp,
        )
        job.timings |= job.proposals.timings

    def finish(self, job: Job, state: InputState) -> Publication | None:
        """Chooses by the present settings, so that a change during inference shows at once."""
        if job.problem is None and job.capture and job.proposals:
            withheld = next((p for p in combined(job.warnings) if p.cause in _WITHHOLDING), None)
            try:
                with timed(job.timings, "choice"):
                    job.decision = self.supervisor.accept(
                        job.capture, job.proposals, state, withheld
                    )
            except Refusal as refusal:
                job.problem = refusal.problem
        if job.problem:
            return self.supervisor.drop(job.problem, state)
        job.warnings += self.supervisor.doubts()
        return job.decision

    def change_settings(self, settings: Settings, state: InputState) -> Publication | None:
        """Only live settings may differ. The network does not run."""
        return self.supervisor.change_settings(settings, state)

    def withdraw(self, problem: Problem, state: InputState) -> Withdrawal | None:
        """For what only the front end can know, such as a hung device."""
        return self.supervisor.withdraw(problem, state)

    def _begin(self, outcome: Outcome, now: int) -> Job:
        job = Job(outcome.stamp, self.settings)
        if not isinstance(outcome, Capture):
            job.problem = outcome.problem
            return job
        job.capture, job.warnings = outcome, self.collector.warnings(now)
        if (age := (now - outcome.stamp) / SECOND) > self.settings.max_plan_age:
            job.problem = Problem(Cause.OLD_STAMP, f"the images are {age:.2f} s old on arrival")
        return job

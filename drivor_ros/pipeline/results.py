"""What comes out of the pipeline: work for the network, and what to publish."""

from dataclasses import dataclass, field, replace

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.problems import Problem
from drivor_ros.inputs.capture import Capture, InputState
from drivor_ros.planning.context import Context
from drivor_ros.planning.plan import Plan
from drivor_ros.settings.schema import Settings


@dataclass(frozen=True)
class Decision:
    """A plan, with the time and place that it is for."""

    capture: Capture  # without its images
    plan: Plan
    withheld: Problem | None = None  # why it may be shown and scored, but not driven
    context: Context | None = None  # what it was chosen with; not saved with a plan


@dataclass(frozen=True)
class Withdrawal:
    stamp: int  # [ns]
    frame: str  # the odometry's
    reason: Problem
    last: Decision  # which no longer stands
    origin: Floats  # (4, 4) where that began; after a localisation jump, in the new coordinates

    @classmethod
    def of(cls, last: Decision, reason: Problem, state: InputState) -> "Withdrawal":
        capture = last.capture
        origin = state.correction @ np.linalg.inv(capture.correction) @ capture.ego.pose
        return cls(state.now, state.frame or capture.ego.frame, reason, last, origin)


Publication = Decision | Withdrawal


@dataclass
class Job:
    """One front frame on its way. Each stage fills in its result, or else the `problem`."""

    stamp: int  # [ns]
    settings: Settings  # as they were when it was captured
    capture: Capture | None = None
    observation: Observation | None = None
    proposals: Proposals | None = None
    decision: Decision | None = None
    problem: Problem | None = None  # why it ends without a plan
    warnings: list[Problem] = field(default_factory=list)  # what is wrong besides
    picture_warnings: list[Problem] = field(default_factory=list)  # those that the images gave
    timings: dict[str, float] = field(default_factory=dict)  # [s] by stage

    @property
    def has_ended(self) -> bool:
        return self.decision is not None or self.problem is not None

    def release_images(self) -> None:
        self.observation = None
        if self.capture:
            self.capture = replace(self.capture, images={})

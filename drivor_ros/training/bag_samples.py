"""Samples from bags, through the node's own inputs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivor_ros.bags.finding import BagLocation
from drivor_ros.core.files import sha256_of
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.core.problems import combined
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.pipeline.results import Job
from drivor_ros.settings.schema import CHOICE_SETTINGS, Settings
from drivor_ros.training.inputs import InputMaker, Inputs
from drivor_ros.training.samples import Sample, SampleWriter, cached_samples

_WITHOUT_EFFECT = {
    "checkpoint",
    "device",
    "precision",
    "threads",
    "speed_limit",
    "follower",
    *CHOICE_SETTINGS,
}


@dataclass(frozen=True)
class BagSamples:
    settings: Settings
    inputs: InputMaker
    rate: float

    def file_of(self, location: BagLocation) -> Path:
        facts = (
            self.settings.model_dump(exclude=_WITHOUT_EFFECT),
            [sha256_of(file) for file in self.settings.files().values()],
            self.inputs.facts(),
            self.rate,
            location.fingerprint(),
        )
        return cached_samples(facts, lambda writer: self._write(location, writer))

    def _write(self, location: BagLocation, writer: SampleWriter) -> None:
        with location.open() as bag:
            recording = Recording(bag, self.settings, self.inputs.viewer, needs_images=True)
            for frame, inputs in recording.frames(self._inputs, Window(rate=self.rate)):
                if problem := frame.job.problem:
                    writer.index.problems.setdefault(problem.cause.title, str(problem))
                for warning in combined(frame.job.warnings):
                    writer.index.warnings.setdefault(warning.cause.title, str(warning))
                if not inputs or not frame.scene or frame.future is None:
                    continue
                if np.isfinite(frame.future[:POSE_COUNT]).all():
                    jpegs, ego, answer = inputs
                    writer.add(Sample(jpegs, ego, frame.future, frame.scene, answer=answer))

    def _inputs(self, job: Job) -> Inputs | None:
        return self.inputs(job.observation) if job.observation else None

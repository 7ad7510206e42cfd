"""Chooses again among a run's saved network outputs. No image is decoded, and no network runs."""

from dataclasses import replace

import numpy as np

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.errors import BagError, SettingsError
from drivor_ros.evaluation.outputs import BagOutputs, Run, SavedWithdrawal, as_saved
from drivor_ros.evaluation.records import WARNING_SEPARATOR, Records, saved_proposals
from drivor_ros.evaluation.truth.scenes import Frame
from drivor_ros.inputs.capture import InputState
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job
from drivor_ros.settings.schema import Settings

# These settings, or groups of them, shape the network's inputs or its outputs.
_FIXED = (
    *("checkpoint", "device", "precision", "cameras", "sync", "odometry", "acceleration"),
    *("rig", "checks", "view", "max_plan_age", "input_timeout"),
)
_CAUSES = {cause.title: cause for cause in Cause}
_AGAIN = "evaluate the bags themselves"


def check_reusable(run: Run, settings: Settings) -> None:
    before = run.settings.flat()
    for name, value in settings.flat().items():
        if name.split(".")[0] in _FIXED and value != before[name]:
            raise SettingsError(f"{run.folder} was run with another {name}; {_AGAIN}")
    if settings.search:
        raise SettingsError(f"the search needs the network; switch `search` off, or {_AGAIN}")
    if not run.finished():
        raise BagError(f"{run.folder} has no finished bag; let its command run to the end")


class SavedNetwork:
    """Takes the place of `Batches`."""

    def __init__(self, pipeline: Pipeline, source: BagOutputs, settings: Settings) -> None:
        """`settings` are those that the `source` was run with."""
        self._pipeline, self._settings = pipeline, settings
        self._saved, self._state = source.with_snapshots(), source.state()
        self.withdrawals: list[SavedWithdrawal] = []

    def __str__(self) -> str:
        return self._state.engine

    def submit(self, frames: list[Frame], state: InputState) -> None:
        self.withdrawals += as_saved([self._pipeline.review(state)], self._pipeline)
        for frame in frames:
            job = frame.job
            record, snapshot = next(self._saved, (None, None))
            if record is None or snapshot is None or record["stamp"] != job.stamp:
                raise BagError(f"these settings give other frames than the run had; {_AGAIN}")
            frame.cameras = snapshot.cameras
            if job.capture and not job.problem:
                self._restore(job, record)
            job.release_images()
            self.withdrawals += as_saved([self._pipeline.finish(job, state)], self._pipeline)

    def drain(self) -> None:
        """Nothing ever waits."""

    def _restore(self, job: Job, record: Records) -> None:
        assert job.capture is not None
        titles = record["picture_warnings"].item().decode().split(WARNING_SEPARATOR)
        job.picture_warnings = [self._problem(title) for title in titles if title]
        job.warnings += job.picture_warnings
        if job.capture.command != record["command"]:
            raise BagError(f"these settings give the network other commands; {_AGAIN}")
        if np.isnan(record["logits"]).all():  # its pictures were refused
            job.problem = self._problem(str(record["outcome"]))
            return
        proposals, network = saved_proposals(record, self._settings), float(record["network"])
        job.proposals = replace(proposals, searched=None, timings={"network": network})
        job.timings["as saved"] = float(record["latency"] - np.nan_to_num(record["choice"]))

    def _problem(self, title: str) -> Problem:
        cause = _CAUSES[title]
        example = self._state.problems.get(title, "as in the run that is reused")
        return Problem(cause, example.removeprefix(f"{title}: ").removesuffix(f". {cause.remedy}"))

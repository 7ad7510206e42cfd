"""Runs a survey through the node's own pipeline, up to the network, and reports what that says."""

from collections import Counter
from dataclasses import dataclass

from drivor_ros.core.arrays import Image
from drivor_ros.core.problems import Cause, Problem, Severity
from drivor_ros.core.status import Status
from drivor_ros.doctor.survey import Survey
from drivor_ros.doctor.topics import match_topics
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job
from drivor_ros.pipeline.status import input_statuses
from drivor_ros.ros.pictures import camera_view
from drivor_ros.settings.schema import Settings

_TOLERATED = 0.25  # the share of frames that may be lost, as while the inputs start
# Only these are so tolerated. Of any other cause, a single frame is reported.
_AT_THE_START = (Cause.OUT_OF_STEP, Cause.ODOMETRY_GAP, Cause.OLD_STAMP, Cause.VIDEO_INTERRUPTED)


@dataclass(frozen=True)
class Examination:
    statuses: list[Status]
    picture: Image | None  # the views as the network gets them, if any frame was complete

    @property
    def has_errors(self) -> bool:
        return any(status.severity == Severity.ERROR for status in self.statuses)


def examine(survey: Survey, settings: Settings, checkpoint: CheckpointInfo) -> Examination:
    """Of exactly these settings."""
    pipeline = Pipeline(settings, checkpoint)
    topics, absent = match_topics(survey, settings, checkpoint.cameras)
    for role in topics:
        pipeline.announce(role)
    jobs: list[Job] = []
    views: dict[str, Image] = {}
    now = 0
    for topic, message, now in survey.heard:
        for role in (role for role in topics if topics[role] == topic):
            for job in pipeline.receive(role, message, now):
                pipeline.observe(job)
                if job.capture and len(views) < len(checkpoint.cameras):
                    views = pipeline.observer.preview(job.capture)
                job.release_images()
                jobs.append(job)

    statuses = {status.name: status for status in input_statuses(pipeline, topics, now)}
    for role, problem in absent.items():
        statuses[role] = Status(role, "", [problem])
    inputs_absent = not absent.keys().isdisjoint(pipeline.collector.health)
    frames = _frames([job.problem for job in jobs], inputs_absent)
    return Examination([*statuses.values(), frames], _picture(views, pipeline, checkpoint))


def _picture(
    views: dict[str, Image], pipeline: Pipeline, checkpoint: CheckpointInfo
) -> Image | None:
    if not views:
        return None
    fits = pipeline.observer.fits
    remarks = {name: fit.problem.cause.title.lower() for name, fit in fits.items() if fit.problem}
    width = pipeline.settings.vehicle.width
    return camera_view(views, checkpoint.rig, checkpoint.image_size, None, width, remarks=remarks)


def _frames(endings: list[Problem | None], inputs_absent: bool) -> Status:
    usable = endings.count(None)
    status = Status("frames", f"{usable} of {len(endings)} could be planned on")
    failures = [problem for problem in endings if problem]
    if usable and usable >= (1 - _TOLERATED) * len(endings):
        failures = [problem for problem in failures if problem.cause not in _AT_THE_START]
        if not failures:
            return status
    if inputs_absent or not failures:
        status.problems.append(Problem(Cause.NO_INPUT, "no frame had all its inputs"))
        return status
    for cause, count in Counter(problem.cause for problem in failures).most_common(3):
        detail = next(problem.detail for problem in reversed(failures) if problem.cause == cause)
        status.problems.append(Problem(cause, f"{detail} ({count} of {len(endings)} frames)"))
    return status

"""Runs a survey through the node's own input code, and reports what that says."""

from collections import Counter

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.doctor.survey import Survey
from drivor_ros.inputs.channels import channels
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.status import Status, input_statuses
from drivor_ros.settings.schema import Settings

_TOLERATED = 0.25  # the share of frames that may be lost, as while the inputs start


def examine(survey: Survey, settings: Settings, checkpoint: CheckpointInfo) -> list[Status]:
    pipeline = Pipeline(settings, checkpoint)
    topics, absent = {}, {}
    for channel in channels(settings, checkpoint.cameras):
        topic = channel.find(survey.types)
        if topic and survey.types[topic] in channel.types:
            topics[channel.role] = topic
            pipeline.announce(channel.role)
        elif topic:
            detail = f"{topic} is {survey.types[topic]}, not {' or '.join(channel.types)}"
            absent[channel.role] = Problem(Cause.WRONG_TYPE, detail)
        elif channel.required:
            others = ", ".join(survey.topics(channel.types)) or "none"
            detail = f"{channel.full_name()} does not exist (topics of its type: {others})"
            absent[channel.role] = Problem(Cause.NO_TOPIC, detail)

    endings: list[Problem | None] = []
    now = 0
    for topic, message, now in survey.heard:
        for role in (role for role in topics if topics[role] == topic):
            for job in pipeline.receive(role, message, now):
                pipeline.observe(job)
                endings.append(job.problem)

    statuses = {s.name: s for s in input_statuses(pipeline, topics, now)}
    for role, problem in absent.items():
        statuses[role] = Status(role, "", [problem])
    return [
        *statuses.values(),
        _frames(endings, bool(absent.keys() & pipeline.collector.health.keys())),
    ]


def _frames(endings: list[Problem | None], inputs_absent: bool) -> Status:
    usable = endings.count(None)
    status = Status("frames", f"{usable} of {len(endings)} could be planned on")
    if usable and usable >= (1 - _TOLERATED) * len(endings):
        return status
    failures = [problem for problem in endings if problem]
    if inputs_absent or not failures:
        status.problems.append(Problem(Cause.NO_INPUT, "no frame had all its inputs"))
        return status
    for cause, count in Counter(problem.cause for problem in failures).most_common(3):
        detail = next(problem.detail for problem in reversed(failures) if problem.cause == cause)
        status.problems.append(Problem(cause, f"{detail} ({count} of {len(endings)} frames)"))
    return status

"""What an evaluation keeps of each frame: all that figures, tuning and the plans' bag need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivor_ros.core.observation import POSE_COUNT, SUB_SCORES, Command, Proposals, Searched
from drivor_ros.core.problems import Problem
from drivor_ros.evaluation.scoring.epdms import OF_ONE_PLAN
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.ego import EgoState
from drivor_ros.pipeline.results import Decision, Job
from drivor_ros.planning.plan import Plan, Remark, Slowing
from drivor_ros.planning.scores import COLLISION, probabilities, totals
from drivor_ros.planning.trajectory import TIME_COUNT
from drivor_ros.settings.schema import Settings

Records = NDArray[Any]
PLANNED, NO_IMAGES = "planned", "No images"
DRIVER, BASELINE, FIRST_CANDIDATE = range(3)  # rows of `truth`
V2_AGENTS = ("driver", "constant_velocity", "network", "planner")  # rows of `v2_truth`
WARNING_SEPARATOR = "; "


def blank_record(candidates: int) -> Records:
    """With the search on, `candidates` counts one more place, for what it finds."""
    numbers = [
        ("time", "f8"),  # [s] from the bag's first frame
        ("pose", "f8", (4, 4)),
        ("velocity", "f8", 2),
        ("acceleration", "f8", 2),
        ("candidates", "f8", (candidates, POSE_COUNT, 3)),
        ("logits", "f4", (candidates, len(SUB_SCORES))),
        ("future", "f8", (POSE_COUNT, 3)),
        ("truth", "f8", (FIRST_CANDIDATE + candidates, len(SUB_SCORES))),
        ("slowed", "f8", (POSE_COUNT, 3)),  # the selected candidate, if a rule slowed it
        ("slowed_truth", "f8", len(SUB_SCORES)),
        ("slowing", "f8", (2, TIME_COUNT)),  # its distances and speeds
        ("stop", "f8"),
        ("scene_pose", "f8", 3),  # on the map, if there is one
        ("v2_paths", "f8", (len(V2_AGENTS), POSE_COUNT, 3)),
        ("v2_truth", "f8", (len(V2_AGENTS), len(OF_ONE_PLAN))),
        ("latency", "f8"),  # [s] from decoding to the choice
        ("network", "f8"),  # [s] of which in the network
        ("choice", "f8"),  # [s] and in the choice
    ]
    others = [
        ("stamp", "i8"),
        ("selected", "i8"),
        ("epoch", "i8"),
        ("own", "?", (candidates,)),  # drivable, and not from the search
        ("stretch", "i8"),  # frames of different stretches have no common coordinates
        ("drivable", "?", (candidates,)),
        ("faults", "S40", (candidates,)),
        ("remarks", "S40", (candidates, len(Remark._fields))),  # in UTF-8
        ("slowed_by", "U20"),
        ("warnings", "S400"),  # their titles
        ("picture_warnings", "S400"),
        ("collides_before_the_end", "?", len(V2_AGENTS)),  # of the objects, which end too early
        *((name, "U40") for name in ("outcome", "command", "command_source", "selected_by")),
        *((name, "U100") for name in ("frame", "child_frame")),
    ]
    record = np.zeros((), [*numbers, *others])
    for name, *_ in numbers:
        record[name] = np.nan
    return record


def upgraded(records: Records) -> Records:
    """Version 1 kept no warnings, no reasons for what the rules did, and no scores of v2."""
    if "v2_truth" in (records.dtype.names or ()):
        return records
    whole = np.repeat(blank_record(records["drivable"].shape[1])[None], len(records))
    for name in records.dtype.names or ():
        whole[name] = records[name]
    whole["faults"][~whole["drivable"] & (whole["faults"] == b"")] = b"discarded"
    return whole


def record_of(job: Job, candidates: int) -> Records:
    """All that the pipeline knows of the frame."""
    record = blank_record(candidates)
    record["stamp"] = job.stamp
    record["warnings"] = _titles(job.warnings)
    record["picture_warnings"] = _titles(job.picture_warnings)
    record["outcome"] = PLANNED if job.decision else NO_IMAGES
    if job.problem:
        record["outcome"] = job.problem.cause.title
    if (capture := job.capture) is None:
        return record
    record["command"], record["command_source"] = capture.command.value, capture.command_source
    for name in "frame", "child_frame", "pose", "velocity", "acceleration":
        record[name] = getattr(capture.ego, name)
    if job.proposals is None:
        return record
    # Also without a plan, since other rules may make one of them.
    poses, logits = job.proposals.with_searched()
    own, used = slice(len(job.proposals.logits)), slice(len(logits))
    record["candidates"][used], record["logits"][used] = poses, logits
    record["latency"], record["choice"] = sum(job.timings.values()), job.timings.get("choice", 0)
    record["network"] = sum(job.proposals.timings.values())
    if job.decision:
        plan = job.decision.plan
        record["faults"][used], record["drivable"][used] = plan.faults, plan.drivable
        record["remarks"][used] = [[text.encode() for text in each] for each in plan.remarks]
        record["own"][own] = record["drivable"][own]
        record["selected"], record["selected_by"] = plan.selected, plan.selected_by
        if slowing := plan.slowing:
            record["slowed_by"], record["stop"] = slowing.reason, slowing.stop
            record["slowing"] = slowing.distances, slowing.speeds
            record["slowed"] = plan.trajectory.as_candidate()
        record["epoch"] = capture.epoch
    return record


def _titles(problems: list[Problem]) -> str:
    return WARNING_SEPARATOR.join(dict.fromkeys(each.cause.title for each in problems))


def as_published(records: Records) -> Records:
    """A copy in which each selected candidate is as the rules slowed it."""
    published, rows = records.copy(), np.flatnonzero(records["slowed_by"] != "")
    selected = records["selected"][rows]
    published["candidates"][rows, selected] = records["slowed"][rows]
    published["truth"][rows, FIRST_CANDIDATE + selected] = records["slowed_truth"][rows]
    return published


def saved_proposals(record: Records, settings: Settings) -> Proposals:
    """The scene tokens are not kept."""
    candidates, logits, no_tokens = record["candidates"], record["logits"], np.empty((0, 0))
    if not settings.search:
        return Proposals(candidates, logits, no_tokens)
    searched = None if np.isnan(logits[-1]).all() else Searched(candidates[-1], logits[-1])
    return Proposals(candidates[:-1], logits[:-1], no_tokens, searched=searched)


def saved_remark(texts: Records) -> Remark:
    return Remark._make(text.decode(errors="ignore") for text in texts)  # an id may have been cut


def saved_decision(record: Records, settings: Settings) -> Decision:
    """Of a planned frame, as it was made: nothing is chosen again."""
    ego = EgoState(
        frame=str(record["frame"]),
        child_frame=str(record["child_frame"]),
        pose=record["pose"],
        velocity=tuple(record["velocity"]),
        acceleration=tuple(record["acceleration"]),
        yaw_rate=0.0,
        segment=0,
    )
    capture = Capture(
        stamp=int(record["stamp"]),
        images={},
        calibrations={},
        ego=ego,
        command=Command(str(record["command"])),
        command_source=str(record["command_source"]),
        epoch=int(record["epoch"]),
        correction=np.eye(4),
    )
    proposals, selected = saved_proposals(record, settings), int(record["selected"])
    candidates, logits = (np.where(np.isfinite(a), a, 0.0) for a in proposals.with_searched())
    sub_scores, weights = probabilities(logits), settings.weights.values()
    slowing = None
    if reason := str(record["slowed_by"]):
        slowing = Slowing(reason, record["slowing"][0], record["slowing"][1], float(record["stop"]))
    plan = Plan(
        speed=ego.velocity[0],
        candidates=candidates,
        last_is_searched=proposals.searched is not None,
        faults=[fault.decode() for fault in record["faults"][: len(candidates)]],
        remarks=[saved_remark(texts) for texts in record["remarks"][: len(candidates)]],
        sub_scores=sub_scores,
        totals=totals(sub_scores, weights),
        style=settings.style,
        weights=weights,
        selected=selected,
        selected_by=str(record["selected_by"]),
        collision_likely=bool(sub_scores[selected, COLLISION] < settings.guard.collision_threshold),
        slowing=slowing,
    )
    return Decision(capture, plan)

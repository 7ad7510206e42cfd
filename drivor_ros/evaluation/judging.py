"""Scores a frame's paths against what really happened."""

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.core.observation import POSE_COUNT, SUB_SCORES
from drivor_ros.evaluation.measures import all_paths, highest_totals
from drivor_ros.evaluation.records import (
    BASELINE,
    DRIVER,
    PLANNED,
    V2_AGENTS,
    Records,
    as_published,
)
from drivor_ros.evaluation.scoring.epdms import score_v2
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.evaluation.truth.scenes import Frame
from drivor_ros.planning.scores import COLLISION
from drivor_ros.settings.schema import Settings


def add_truth(record: Records, frame: Frame, settings: Settings) -> None:
    scene, vehicle = frame.scene, settings.vehicle
    if frame.stretch is None or scene is None or frame.future is None or frame.job.problem:
        return
    record["stretch"], record["future"] = frame.stretch.first_message, frame.future[:POSE_COUNT]
    record["scene_pose"] = scene.pose
    paths = np.vstack([all_paths(record[None])[0], record["slowed"][None]])
    usable = _are_usable(paths)
    truth = np.full((len(paths), len(SUB_SCORES)), np.nan)
    truth[usable] = score(
        paths[usable], scene, vehicle, DRIVER if usable[DRIVER] else None
    ).sub_scores
    record["truth"], record["slowed_truth"] = truth[:-1], truth[-1]

    judged = _judged_paths(record, settings)
    usable = _are_usable(judged)
    record["v2_paths"][usable] = judged[usable]
    if usable[DRIVER]:
        record["v2_truth"][usable] = score_v2(judged[usable], scene, frame.extras, vehicle)
    if frame.cut_short:
        sub_scores = score(judged[usable], frame.cut_short, vehicle, None).sub_scores
        record["collides_before_the_end"][usable] = sub_scores[:, COLLISION] < 1


def _judged_paths(record: Records, settings: Settings) -> Floats:
    """(4, 8, 3) in the order of `V2_AGENTS`."""
    records = record[None]
    proposed = all_paths(records)[0]
    paths = {"driver": proposed[DRIVER], "constant_velocity": proposed[BASELINE]}
    if record["outcome"] == PLANNED:
        paths["network"] = record["candidates"][highest_totals(records, settings)[0]]
        paths["planner"] = as_published(records)["candidates"][0, record["selected"]]
    return np.array([paths.get(agent, np.full((POSE_COUNT, 3), np.nan)) for agent in V2_AGENTS])


def _are_usable(paths: Floats) -> Flags:
    return np.asarray((np.abs(paths) < 1e4).all(axis=(1, 2)))

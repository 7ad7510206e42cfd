"""All that the page shows of one frame."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.stamps import SECOND
from drivor_ros.evaluation.outputs import BagOutputs
from drivor_ros.evaluation.records import (
    DRIVER,
    FIRST_CANDIDATE,
    PLANNED,
    V2_AGENTS,
    Records,
    saved_decision,
)
from drivor_ros.evaluation.report.reasons import what_rules_did, why_it_won
from drivor_ros.network.info import read_info
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.scores import COLLISION
from drivor_ros.ros.sketches import wall_pose
from drivor_ros.settings.schema import Settings


def moments_of(
    outputs: BagOutputs, rows: list[int], settings: Settings
) -> Iterator[dict[str, Any]]:
    """For each of the `rows`, which ascend."""
    front, problems = read_info(settings.checkpoint).rig["front"], outputs.state().problems
    for record, snapshot in outputs.with_snapshots(set(rows)):
        outcome, warnings = str(record["outcome"]), record["warnings"].item().decode()
        plan = saved_decision(record, settings).plan if outcome == PLANNED else None
        seconds, nanoseconds = divmod(int(record["stamp"]), SECOND)
        yield {
            "stamp": f"{seconds}.{nanoseconds:09}",
            "command": str(record["command"]),
            "speed": listed(record["velocity"][0]),
            "problem": "" if plan else problems.get(outcome, outcome),
            "warnings": warnings,
            "cameras": base64.b64encode(snapshot.view(front, plan, settings)).decode(),
            "pose": listed(record["scene_pose"], 4),
            "objects": json.loads(snapshot.objects or "[]"),
            "driven": listed(record["future"][:, :2]),
            "driverScores": listed(record["truth"][DRIVER]),
            "plan": plan and _describe(plan, record, settings),
        }


def _describe(plan: Plan, record: Records, settings: Settings) -> dict[str, Any]:
    truth = record["truth"][FIRST_CANDIDATE:][: len(plan.totals)]
    published = (record["slowed_truth"] if plan.slowing else truth[plan.selected]).copy()
    if record["collides_before_the_end"][V2_AGENTS.index("planner")]:
        published[COLLISION] = 0.0
    wall = wall_pose(plan, settings.vehicle.front)
    verdicts = [
        f"vetoed: {fault}" if fault else remark.slowed_by and f"slowed: {remark.slowed_by}"
        for fault, remark in zip(plan.faults, plan.remarks, strict=True)
    ]
    return {
        "selected": plan.selected,
        "why": why_it_won(plan),
        "rules": what_rules_did(plan),
        "path": listed(plan.trajectory.poses[::5]),
        "wall": None if wall is None else listed(wall),
        "publishedScores": listed(published),
        "lines": listed(np.clip(plan.candidates[..., :2], -1e4, 1e4), 1),
        "totals": listed(plan.totals, 7),
        "predicted": listed(plan.sub_scores),
        "truth": listed(truth),
        "verdicts": verdicts,
    }


def listed(values: Floats, digits: int = 2) -> Any:
    """For JSON, which has null in place of NaN."""
    return np.where(np.isfinite(values), np.round(values, digits), None).tolist()  # type: ignore[call-overload]

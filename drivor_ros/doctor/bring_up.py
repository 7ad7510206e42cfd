"""`drivor doctor`: from a survey to a verdict, and to the settings that would mend what it can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.doctor.autoware import autoware_settings
from drivor_ros.doctor.examine import Examination, examine
from drivor_ros.doctor.guess import colour_cameras, guess_settings
from drivor_ros.doctor.measure import measure
from drivor_ros.doctor.survey import Survey
from drivor_ros.doctor.topics import match_topics
from drivor_ros.inputs.channels import ODOMETRY
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.settings.cameras import CameraSettings
from drivor_ros.settings.schema import Settings


@dataclass(frozen=True)
class Findings:
    examination: Examination
    changes: dict[str, Any]  # to the settings


def bring_up(
    survey: Survey, settings: Settings, checkpoint: CheckpointInfo, *, has_config: bool
) -> Findings:
    """A config is examined as it is. Without one, the settings that were found are."""
    changes = autoware_settings(survey, settings)
    changes |= guess_settings(survey, settings.updated(changes), checkpoint.rig)
    topics, _ = match_topics(survey, settings.updated(changes), checkpoint.cameras)
    changes |= measure(survey, settings.updated(changes), topics)
    _note_the_cameras(survey, topics, checkpoint.cameras)
    examination = examine(survey, settings if has_config else settings.updated(changes), checkpoint)
    if has_config and "odometry.offset.x" in changes:
        detail = f"in bends, its point moves as one {changes['odometry.offset.x']} m ahead of it"
        [status] = (each for each in examination.statuses if each.name == ODOMETRY)
        status.problems.append(Problem(Cause.OFF_THE_AXLE, detail))
    return Findings(examination, changes)


def _note_the_cameras(survey: Survey, topics: Mapping[str, str], cameras: Sequence[str]) -> None:
    found = [name for name in cameras if name in topics]
    used = {CameraSettings(topic=topics[name]).base_topic for name in found}
    left_out = [t for t in colour_cameras(survey) if CameraSettings(topic=t).base_topic not in used]
    if left_out:
        survey.notes.append(f"These cameras are left out: {', '.join(left_out)}")
    if len(found) < len(cameras) and (found or left_out):
        survey.notes.append(
            f"The checkpoint needs {len(cameras)} cameras, and {len(found)} could be placed. Name "
            "the others in the config, or train for fewer: see 'Fewer cameras' in docs/training.md"
        )

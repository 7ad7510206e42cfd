"""Works out which of a survey's topics are the planner's inputs."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from drivor_ros.core.camera import Camera
from drivor_ros.core.stamps import frame_of, stamp_of
from drivor_ros.doctor.survey import Survey, is_input
from drivor_ros.doctor.topics import match_topics
from drivor_ros.inputs import channels
from drivor_ros.inputs.axes import upright_twin
from drivor_ros.inputs.naming import directions_in, says_the_opposite
from drivor_ros.inputs.transforms import TransformTree
from drivor_ros.settings.cameras import CameraSettings
from drivor_ros.settings.schema import Settings

_MAX_ANGLE = np.radians(40)  # between a camera and the training one that it stands for
# The direction words in a topic's name, the best first.
_DIRECTIONS = {
    "front": [{"front"}],
    "back": [{"back"}],
    "left": [{"front", "left"}, {"left"}],
    "right": [{"front", "right"}, {"right"}],
}
_ONLY_NAMED = {
    "route": (channels.ROUTE_TYPE, channels.LANELET_ROUTE_TYPE),
    "acceleration": (channels.ACCELERATION_TYPE,),
    "objects": channels.OBJECT_TYPES,
    "signals": channels.SIGNAL_TYPES,
}
_NOT_COLOUR = re.compile(r"depth|disparity|mask|seg|debug|infra|annot", re.IGNORECASE)


def guess_settings(survey: Survey, settings: Settings, rig: Mapping[str, Camera]) -> dict[str, Any]:
    """Changes to `settings`, for the inputs that it does not find. Doubts go into the notes."""
    topics, _ = match_topics(survey, settings, list(rig))
    missing = {each.role for each in channels.channels(settings, list(rig))} - topics.keys()
    changes: dict[str, Any] = {}
    odometry = channels.Channel("", settings.odometry.topic, ()).full_name()
    if channels.ODOMETRY in missing and (found := survey.topics([channels.ODOMETRY_TYPE])):
        preferred = re.compile("kinematic_state|filtered|ekf")
        odometry = changes["odometry.topic"] = min(found, key=lambda t: not preferred.search(t))
        if len(found) > 1:
            survey.notes.append(f"Of the odometry topics {', '.join(found)}, {odometry} is used")
    # Following the wrong one of these is worse than having none, so they are only named.
    for role, kinds in _ONLY_NAMED.items():
        found = [t for t in survey.topics(kinds) if is_input(t, survey.types[t])]
        is_switched_off = role != "objects" and role not in missing
        if role not in topics and found and not is_switched_off:
            survey.notes.append(
                f"If {' or '.join(found)} holds the {role}, set `{role}.topic` to it"
            )
            survey.suggestions += [(f"{role}.topic", topic) for topic in found]

    taken = {topics[name] for name in rig if name in topics}
    free = [topic for topic in colour_cameras(survey) if topic not in taken]
    axes = _optical_axes(survey, free, odometry)
    for name in (name for name in rig if name in missing):
        topic = _choose_camera(name, rig[name], free, axes, survey.notes)
        if topic is None:
            continue
        free.remove(topic)
        changes[f"cameras.{name}.topic"] = topic
        info, beside = _info_topic(survey, topic), CameraSettings(topic=topic).calibration_topic
        if info and (info != beside or settings.cameras[name].info_topic):
            changes[f"cameras.{name}.info_topic"] = info
    return changes


def colour_cameras(survey: Survey) -> list[str]:
    """One topic for each, although image_transport offers several."""
    topics = [
        topic
        for topic in survey.topics(channels.IMAGE_TYPES)
        if is_input(topic, survey.types[topic]) and not _NOT_COLOUR.search(topic)
    ]
    return [topic for topic in topics if topic.rpartition("/")[0] not in topics]


def _choose_camera(
    name: str, target: Camera, free: list[str], axes: Mapping[str, Any], notes: list[str]
) -> str | None:
    by_geometry = _by_geometry({topic: axes[topic] for topic in free if topic in axes}, target)
    if by_geometry and not says_the_opposite(by_geometry, name):
        return by_geometry
    by_name = _by_name(free, name)
    mirrored = {topic: axes[topic] * (1, -1, 1) for topic in axes if topic == by_name}
    if _by_geometry(mirrored, target):
        # The examination then refuses it, until its mounting is given.
        notes.append(
            f"{by_name} is taken as {name}, although TF shows it on the other side. If TF is "
            f"mirrored, as in Autoware's CARLA kit, give its true mounting as "
            f"`cameras.{name}.rpy_degrees`"
        )
        return by_name
    if by_geometry:
        notes.append(f"TF shows {by_geometry} as {name}, against its name: check the picture")
        return by_geometry
    if by_name := _by_name([topic for topic in free if topic not in axes], name):
        notes.append(f"{by_name} is taken as {name} by its name alone: check the picture")
    return by_name


def _frame(survey: Survey, topic: str | None) -> str:
    message = next(survey.messages(topic or ""), None)
    return frame_of(message) if message else ""


def _info_topic(survey: Survey, image_topic: str) -> str | None:
    infos, frame = survey.topics([channels.INFO_TYPE]), _frame(survey, image_topic)
    if (beside := CameraSettings(topic=image_topic).calibration_topic) in infos:
        return beside
    alike = [info for info in infos if frame and _frame(survey, info) == frame]
    return alike[0] if len(alike) == 1 else None


def _optical_axes(survey: Survey, topics: list[str], odometry: str) -> dict[str, Any]:
    tree = TransformTree()
    for topic in survey.topics(channels.TF_TYPES):
        for message in survey.messages(topic):
            tree.add(message, static=True)
    if (state := next(survey.messages(odometry), None)) is None:
        return {}
    axes = {}
    for topic in topics:
        frame = _frame(survey, _info_topic(survey, topic)) or _frame(survey, topic)
        mount = tree.lookup(upright_twin(state.child_frame_id, "_frd")[0], frame, stamp_of(state))
        if mount is not None and abs(mount[2, 2]) < 0.7:  # else the frame is not an optical one
            axes[topic] = mount[:3, 2]
    return axes


def _by_geometry(axes: Mapping[str, Any], target: Camera) -> str | None:
    wanted = np.array(target.rotation)[:, 2]
    angles = {topic: np.arccos(np.clip(axis @ wanted, -1, 1)) for topic, axis in axes.items()}
    best = min(angles, key=angles.__getitem__, default=None)
    return best if best and angles[best] < _MAX_ANGLE else None


def _by_name(topics: list[str], name: str) -> str | None:
    ranked = (t for words in _DIRECTIONS[name] for t in topics if directions_in(t) == words)
    return next(ranked, None)

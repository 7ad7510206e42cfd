"""Other road users, from our own messages, vision_msgs' or Autoware's."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import planar_pose, to_parent
from drivor_ros.core.stamps import SECOND
from drivor_ros.world.prediction import HORIZON, Kind
from drivor_ros.world.tracks import Sighting

# Whole words of a class's name: a signaler is a person, and a skateboard no board.
_STATIC_WORDS = {
    *("static", "cone", "trafficcone", "barrier", "bollard", "barrel", "debris", "generic"),
    *("sign", "trafficsign", "stopsign", "signboard", "board"),
}
_PERSON_WORDS = {
    *("pedestrian", "person", "human", "walker", "child", "adult", "signaler", "animal", "dog"),
    *("cyclist", "bicyclist", "motorcyclist", "rider", "bicycle", "motorcycle", "bike"),
    *("stroller", "wheelchair", "scooter", "skateboarder"),
}
# Unknown and hazard; motorcycle, bicycle, pedestrian and animal.
_AUTOWARE_KINDS = dict.fromkeys((0, 9), Kind.STATIC) | dict.fromkeys((5, 6, 7, 8), Kind.PERSON)
_AUTOWARE_HARMLESS = (10, 11)  # over- and under-drivable
_AUTOWARE_POLYGON = 2
_LIKELY = 0.5  # of the best path's confidence
_MOST_PATHS = 8  # of one object


def read_objects(message: Any) -> list[Sighting]:
    if hasattr(message, "detections"):
        return [_read_detection(detection) for detection in message.detections]
    read = (_read_own(o) if hasattr(o, "size") else _read_autoware(o) for o in message.objects)
    return [sighting for sighting in read if sighting]


def _read_own(item: Any) -> Sighting:
    kind = Kind(item.kind) if item.kind < len(Kind) else Kind.VEHICLE
    sighting = Sighting(item.id, planar_pose(item.pose), (item.size.x, item.size.y), kind)
    if not item.has_velocity:
        return sighting
    return sighting._replace(motion=(item.velocity.x, item.velocity.y, math.nan))


def _read_detection(detection: Any) -> Sighting:
    # Before Galactic, a result was its own hypothesis and a detection had no id.
    hypotheses = [getattr(result, "hypothesis", result) for result in detection.results]
    best = max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)
    kind, box = _kind_of(getattr(best, "class_id", "")), detection.bbox
    size = box.size.x, box.size.y
    return Sighting(getattr(detection, "id", ""), planar_pose(box.center), size, kind)


@lru_cache(maxsize=1000)
def _kind_of(class_name: str) -> Kind:
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", class_name)
    words = {part.lower().removesuffix("s") for part in parts}
    if words & _STATIC_WORDS:
        return Kind.STATIC
    return Kind.PERSON if words & _PERSON_WORDS else Kind.VEHICLE


def _read_autoware(item: Any) -> Sighting | None:
    best = max(item.classification, key=lambda kind: kind.probability, default=None)
    if (label := best.label if best else 0) in _AUTOWARE_HARMLESS:
        return None
    prefix = "initial_" if hasattr(item.kinematics, "predicted_paths") else ""
    pose = np.array(planar_pose(getattr(item.kinematics, f"{prefix}pose_with_covariance").pose))
    twist = getattr(item.kinematics, f"{prefix}twist_with_covariance").twist  # in its own frame
    vx, vy, _ = to_parent(pose * (0, 0, 1), np.array([twist.linear.x, twist.linear.y, 0]))
    length, width = item.shape.dimensions.x, item.shape.dimensions.y or item.shape.dimensions.x
    centre = np.zeros(3)  # of its box, in its own frame
    if item.shape.type == _AUTOWARE_POLYGON and item.shape.footprint.points:
        outline = np.array([(point.x, point.y) for point in item.shape.footprint.points])
        centre[:2] = (outline.min(axis=0) + outline.max(axis=0)) / 2
        length, width = np.ptp(outline, axis=0)
    x, y, heading = to_parent(pose, centre)
    return Sighting(
        name=bytes(item.object_id.uuid).strip(b"\0").hex(),
        pose=(x, y, heading),
        size=(length, width),
        kind=_AUTOWARE_KINDS.get(label, Kind.VEHICLE),
        motion=(vx, vy, twist.angular.z),
        paths=_likely_paths(getattr(item.kinematics, "predicted_paths", []), centre),
    )


def _likely_paths(predicted: list[Any], centre: Floats) -> tuple[Floats, ...]:
    ranked = sorted(predicted, key=lambda each: -each.confidence)[:_MOST_PATHS]
    paths = []
    for each in ranked:
        step = each.time_step.sec + each.time_step.nanosec / SECOND
        if each.confidence >= _LIKELY * ranked[0].confidence and step > 0 and len(each.path) > 1:
            poses = np.array([planar_pose(p) for p in each.path[: math.ceil(HORIZON / step) + 1]])
            paths.append(np.column_stack([np.arange(len(poses)) * step, to_parent(poses, centre)]))
    return tuple(paths)

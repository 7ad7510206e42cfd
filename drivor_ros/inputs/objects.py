"""Other road users, from vision_msgs or Autoware's messages."""

import re
from typing import Any

import numpy as np

from drivor_ros.core.geometry import planar_pose, to_parent
from drivor_ros.world.tracks import Sighting

DETECTIONS_TYPE = "vision_msgs/msg/Detection3DArray"
OBJECT_TYPES = (
    DETECTIONS_TYPE,
    *(
        f"{package}_perception_msgs/msg/{kind}Objects"
        for package in ("autoware", "autoware_auto")
        for kind in ("Tracked", "Predicted")
    ),
)
# Whole words of a class's name: a signaler is a person, and a skateboard no board.
_STATIC_WORDS = {
    *("static", "cone", "trafficcone", "barrier", "bollard", "barrel", "debris", "generic"),
    *("sign", "trafficsign", "stopsign", "signboard", "board"),
}
_AUTOWARE_STATIC, _AUTOWARE_HARMLESS = (0, 9), (10, 11)  # unknown, hazard; over- and under-drivable
_AUTOWARE_POLYGON = 2


def read_objects(message: Any) -> list[Sighting]:
    if hasattr(message, "detections"):
        return [_read_detection(detection) for detection in message.detections]
    return [sighting for item in message.objects if (sighting := _read_autoware(item))]


def _read_detection(detection: Any) -> Sighting:
    # Before Galactic, a result was its own hypothesis and a detection had no id.
    hypotheses = [getattr(result, "hypothesis", result) for result in detection.results]
    best = max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)
    static = _is_static(getattr(best, "class_id", ""))
    box = detection.bbox
    row = (*planar_pose(box.center), box.size.x, box.size.y, static, np.nan)
    return Sighting(getattr(detection, "id", ""), row)


def _is_static(class_name: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", class_name)
    return any(word.lower().removesuffix("s") in _STATIC_WORDS for word in words)


def _read_autoware(item: Any) -> Sighting | None:
    best = max(item.classification, key=lambda kind: kind.probability, default=None)
    if (label := best.label if best else 0) in _AUTOWARE_HARMLESS:
        return None
    prefix = "initial_" if hasattr(item.kinematics, "predicted_paths") else ""
    pose = np.array(planar_pose(getattr(item.kinematics, f"{prefix}pose_with_covariance").pose))
    velocity = getattr(item.kinematics, f"{prefix}twist_with_covariance").twist.linear
    size = item.shape.dimensions.x, item.shape.dimensions.y or item.shape.dimensions.x
    if item.shape.type == _AUTOWARE_POLYGON and item.shape.footprint.points:
        outline = np.array([(point.x, point.y) for point in item.shape.footprint.points])
        middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
        pose, size = to_parent(pose, np.append(middle, 0)), tuple(np.ptp(outline, axis=0))
    row = (*pose, *size, label in _AUTOWARE_STATIC, np.hypot(velocity.x, velocity.y))
    return Sighting(bytes(item.object_id.uuid).strip(b"\0"), row)

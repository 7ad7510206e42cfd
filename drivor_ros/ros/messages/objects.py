"""Objects, as `vision_msgs/Detection3DArray` or `drivor_ros/Objects`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.inputs.channels import OBJECTS_TYPE
from drivor_ros.ros.messages.basic import Types, header, poses, vector
from drivor_ros.world.prediction import Kind


def detections(
    types: Types,
    stamp: int,
    frame: str,
    names: Sequence[str],
    classes: Sequence[str],
    boxes: Floats,
    origin: Floats | None = None,
) -> Any:
    """`boxes` are rows of x, y, heading, length, width and height, on the ground of `origin`."""
    head = header(types, stamp, frame)

    def detection(name: str, kind: str, centre: Any, size: Floats) -> Any:
        centre.position.z += float(size[2]) / 2
        hypothesis = types("vision_msgs/msg/ObjectHypothesis")(class_id=kind, score=1.0)
        return types("vision_msgs/msg/Detection3D")(
            header=head,
            results=[types("vision_msgs/msg/ObjectHypothesisWithPose")(hypothesis=hypothesis)],
            bbox=types("vision_msgs/msg/BoundingBox3D")(center=centre, size=vector(types, *size)),
            id=name,
        )

    centres = (
        poses(types, np.eye(4) if origin is None else origin, boxes[:, :3]) if len(boxes) else []
    )
    found = list(map(detection, names, classes, centres, boxes[:, 3:]))
    return types("vision_msgs/msg/Detection3DArray")(header=head, detections=found)


def tracked_objects(
    types: Types,
    stamp: int,
    frame: str,
    names: Sequence[str],
    kinds: Sequence[Kind],
    boxes: Floats,
    velocities: Floats | None = None,
) -> Any:
    """`drivor_ros/Objects`. `boxes` are as above, and `velocities` (N, 2) along x and y."""
    centres = poses(types, np.eye(4), boxes[:, :3]) if len(boxes) else []
    found = [
        types("drivor_ros/msg/Object")(
            id=names[index],
            kind=int(kinds[index]),
            pose=centre,
            size=vector(types, *boxes[index, 3:]),
            has_velocity=velocities is not None,
            velocity=vector(types) if velocities is None else vector(types, *velocities[index]),
        )
        for index, centre in enumerate(centres)
    ]
    return types(OBJECTS_TYPE)(header=header(types, stamp, frame), objects=found)

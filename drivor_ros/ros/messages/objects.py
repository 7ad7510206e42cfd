"""`vision_msgs/Detection3DArray`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.ros.messages.basic import Types, header, poses, vector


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

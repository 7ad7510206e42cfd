"""One moment from above: the road, the other cars, the candidates and the choice."""

import math

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.geometry import planar, to_local, to_parent, transform
from drivor_ros.pipeline.status import why_slowed
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.pictures import ALARM_COLOUR, CHOICE_COLOUR, candidate_colours, label
from drivor_ros.ros.sketches import wall_pose
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.scene import Scene

_AHEAD, _BEHIND = 46.0, 10.0  # [m]
_BITS = 4


def top_down(size: tuple[int, int], scene: Scene, plan: Plan | None, vehicle: Vehicle) -> Image:
    """Ahead is up."""
    width, height = size
    scale = height / (_AHEAD + _BEHIND)
    image = np.full((height, width, 3), (30, 32, 38), np.uint8)
    map_to_car = np.linalg.inv(planar(*scene.pose))

    def pixels(local: Floats) -> Floats:
        placed = np.stack([width / 2 - scale * local[..., 1], scale * (_AHEAD - local[..., 0])], -1)
        return (np.clip(placed, -1e6, 1e6) * 2**_BITS).astype(np.int32)

    def from_map(points: Floats) -> Floats:
        return pixels(transform(map_to_car, points))

    def box(pose: Floats, rear: float, front: float, half: float, colour: tuple[int, ...]) -> None:
        corners = [(-rear, -half, 0), (front, -half, 0), (front, half, 0), (-rear, half, 0)]
        cv2.fillConvexPoly(
            image, pixels(to_parent(pose, np.array(corners))), colour, cv2.LINE_AA, _BITS
        )

    def line(poses: Floats, colour: tuple[int, ...], thickness: int) -> None:
        points = pixels(np.vstack([np.zeros(3), poses]))
        cv2.polylines(image, [points], False, colour, thickness, cv2.LINE_AA, _BITS)

    if scene.road:
        in_view = math.hypot(_AHEAD, width / 2 / scale)  # [m]
        road = scene.road.around(scene.pose[:2], in_view)
        for first, last in road.drivable.spans:
            edges = road.drivable.edges[first:last]
            ring_starts = np.flatnonzero((edges[1:, :2] != edges[:-1, 2:]).any(axis=1)) + 1
            rings = [from_map(ring) for ring in np.split(edges[:, :2], ring_starts)]
            cv2.fillPoly(image, rings, (66, 69, 77), cv2.LINE_AA, _BITS)
        lanes = [from_map(road.lanes.edges[first:last, :2]) for first, last in road.lanes.spans]
        cv2.polylines(image, lanes, True, (88, 92, 101), 1, cv2.LINE_AA, _BITS)
    if objects := scene.objects:
        for pose, (length, breadth) in zip(objects.poses[:, 0], objects.sizes, strict=True):
            if np.isfinite(pose).all():
                box(
                    to_local(scene.pose, pose), length / 2, length / 2, breadth / 2, (120, 170, 120)
                )
    box(np.zeros(3), vehicle.rear, vehicle.front, vehicle.width / 2, (190, 190, 195))
    if plan:
        colours = candidate_colours(plan).tolist()
        for index in np.argsort(plan.totals):
            line(plan.candidates[index], colours[index], 1)
        line(plan.trajectory.poses, ALARM_COLOUR if plan.is_alarming else CHOICE_COLOUR, 3)
        if (wall := wall_pose(plan, vehicle.front)) is not None:
            box(wall, 0.0, 0.4, 2.0, ALARM_COLOUR)
    label(image, f"{scene.speed:.1f} m/s" + (f", {plan.style}" if plan else ""), (8, 22))
    if plan and plan.slowing:
        label(image, why_slowed(plan), (8, height - 10), 0.5)
    return image

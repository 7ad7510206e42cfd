"""The map, the route, the objects and the wall, as coloured segments in the car's frame."""

import math
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import extended, planar, to_local, to_parent, transform
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.context import Context
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.pictures import ALARM_COLOUR
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.map_view import MapView
from drivor_ros.world.polylines import interpolate
from drivor_ros.world.prediction import Prediction

SKETCHES = {"map": 0.08, "route": 0.2, "objects": 0.12, "wall": 0.06}  # [m] each one's width
_REACH = 60.0  # [m]
_MOST_EDGES = 1500
_ROAD, _GATE, _ROUTE, _OBJECT = (130, 135, 145), (240, 240, 240), (90, 130, 255), (120, 200, 120)
_OUTLINE = np.array([(1, 1), (1, -1), (1, -1), (-1, -1), (-1, -1), (-1, 1), (-1, 1), (1, 1)]) / 2


class Stroke(NamedTuple):
    ends: Floats  # (2N, 3) x, y and z of each segment's two ends
    colour: tuple[int, int, int]


def sketches(decision: Decision, vehicle: Vehicle) -> dict[str, list[Stroke]]:
    """By name, those that have something to show."""
    plan, context = decision.plan, decision.context or Context(0.0)
    found = {}
    if context.map:
        found["map"] = _map(context.map, context.memory.waiting_at)
    if context.route is not None:
        found["route"] = [_flat(np.repeat(context.route[: int(_REACH)], 2, axis=0)[1:-1], _ROUTE)]
    if context.objects:
        found["objects"] = _objects(context.objects, plan.remarks[plan.selected].object)
    if (wall := wall_pose(plan, vehicle.front)) is not None:
        bars = [(0, side, height) for height in np.linspace(0, 1.6, 17) for side in (-2, 2)]
        found["wall"] = [Stroke(transform(planar(*wall), np.array(bars)), ALARM_COLOUR)]
    return {name: each for name, each in found.items() if any(len(s.ends) for s in each)}


def wall_pose(plan: Plan, front: float) -> Floats | None:
    """(3,) where a rule stops the bumper."""
    if plan.slowing is None or plan.slowing.stop == math.inf:
        return None
    line, stop = plan.proposed, plan.slowing.stop
    beyond = max(stop, 1.0)
    distances = np.append(line.distances, line.distances[-1] + beyond)
    axle = interpolate(extended(line.poses, beyond), distances, stop)
    return to_parent(axle, np.array([front, 0, 0]))


def _map(view: MapView, closed: frozenset[object]) -> list[Stroke]:
    edges = view.drivable.edges.reshape(-1, 2, 2)
    outside = np.maximum(edges.min(axis=1) - view.pose[:2], view.pose[:2] - edges.max(axis=1))
    distances = outside.max(axis=1)  # [m] to each edge's bounding box
    nearest = np.argsort(distances)[: min((distances < _REACH).sum(), _MOST_EDGES)]
    ends = np.pad(edges[nearest].reshape(-1, 2), ((0, 0), (0, 1)))
    strokes = [_flat(to_local(view.pose, ends), _ROAD)]
    for ahead in view.gates:
        across = to_parent(ahead.pose, np.array([(0, 1.5, 0), (0, -1.5, 0)]))
        strokes.append(_flat(across, ALARM_COLOUR if ahead.gate.key in closed else _GATE))
    return strokes


def _objects(objects: Prediction, culprit: str) -> list[Stroke]:
    """Each one's outline, and a line to where it will be in 2 s."""
    now, later = objects.at(0.0), objects.at(2.0)
    corners = np.pad(objects.sizes[:, None] * _OUTLINE, ((0, 0), (0, 0), (0, 1)))
    ends = np.hstack([to_parent(now[:, None], corners), now[:, None], later[:, None]])
    is_near = np.hypot(now[:, 0], now[:, 1]) < 2 * _REACH
    is_at_fault = np.array([name == culprit for name in objects.names], bool)
    return [
        _flat(ends[is_near & ~is_at_fault].reshape(-1, 3), _OBJECT),
        _flat(ends[is_at_fault].reshape(-1, 3), ALARM_COLOUR),
    ]


def _flat(poses: Floats, colour: tuple[int, int, int]) -> Stroke:
    return Stroke(poses * (1, 1, 0), colour)

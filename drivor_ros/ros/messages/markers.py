"""The plan for RViz.

Markers are in the car's own frame: RViz then follows the car with no TF publisher, and its 32-bit
floats never meet map coordinates. Their ids are fixed, so each frame replaces the last.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import extended, planar, rigid, transform, xyz
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.messages.basic import Types, duration, header, points, pose, vector
from drivor_ros.ros.pictures import ALARM_COLOUR, CHOICE_COLOUR, candidate_colours
from drivor_ros.settings.schema import Settings

MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"
_NAMESPACES = ("candidates", "choice", "scores", "vehicle")
_CUBE, _LINE_STRIP, _LINE_LIST, _TEXT = 1, 4, 5, 9
_DELETE = 2


def markers_message(types: Types, decision: Decision, settings: Settings) -> Any:
    plan, vehicle = decision.plan, settings.vehicle
    axle = rigid(np.eye(3), np.negative(xyz(settings.odometry.offset)))

    def colour(rgb: Sequence[int], alpha: float = 1.0) -> Any:
        r, g, b = (int(level) / 255 for level in rgb)
        return types("std_msgs/msg/ColorRGBA")(r=r, g=g, b=b, a=alpha)

    def marker(name: str, kind: int, place: Floats, scale: Sequence[float], **fields: Any) -> Any:
        return types("visualization_msgs/msg/Marker")(
            header=header(types, decision.capture.stamp, _frame(decision)),
            ns=name,
            type=kind,
            pose=pose(types, axle @ place),
            scale=vector(types, *scale),
            lifetime=duration(types, settings.max_plan_age + 0.5),  # in case the node dies
            **fields,
        )

    # One list of segments holds the candidates and the wall, so that neither leaves ghosts.
    ends, colours = [], []
    lines = np.pad(np.clip(plan.candidates[..., :2], -1e4, 1e4), ((0, 0), (1, 0), (0, 1)))
    for line, rgb in zip(lines, candidate_colours(plan, settings.markers.color_by), strict=True):
        corners = points(types, line)
        ends += [end for segment in pairwise(corners) for end in segment]
        colours += [colour(rgb, 0.9)] * 2 * (len(corners) - 1)
    wall = points(types, _wall(plan, vehicle.front))
    ends, colours = ends + wall, colours + [colour(ALARM_COLOUR)] * len(wall)
    chosen = points(types, np.pad(plan.trajectory.poses[:, :2], ((0, 0), (0, 1))) + (0, 0, 0.1))
    bold = colour(ALARM_COLOUR if plan.collision_likely else CHOICE_COLOUR)
    white = colour((255, 255, 255))
    scores = zip(SUB_SCORES, plan.sub_scores[plan.selected], strict=True)
    # No spaces: RViz 2 draws them many letters wide.
    reason = plan.slowing.reason.replace(" ", "_") if plan.slowing else ""
    text = "\n".join(
        [
            f"[{plan.style},NOT_DRIVEN:uncalibrated]" if decision.withheld else f"[{plan.style}]",
            f"by:{plan.selected_by}",
            *([f"slowed:{reason}"] if reason else []),
            *(f"{name}:{score:.2f}" for name, score in scores),
        ]
    )
    body = (vehicle.front + vehicle.rear, vehicle.width, 0.02)
    centre = planar((vehicle.front - vehicle.rear) / 2, 0, 0)
    markers = [
        marker(
            "candidates", _LINE_LIST, np.eye(4), [0.06], color=white, points=ends, colors=colours
        ),
        marker("choice", _LINE_STRIP, np.eye(4), [0.35], color=bold, points=chosen),
        marker("scores", _TEXT, rigid(np.eye(3), (2, 6, 1.5)), [0, 0, 0.6], color=white, text=text),
        marker("vehicle", _CUBE, centre, body, color=colour((200, 200, 200), 0.35)),
    ]
    return types(MARKERS_TYPE)(markers=markers)


def _wall(plan: Plan, front: float) -> Floats:
    """(2N, 3) the ends of its bars, where a rule stops the bumper. Empty without such a stop."""
    if plan.slowing is None or plan.slowing.stop == math.inf:
        return np.empty((0, 3))
    line, beyond = plan.trajectory, max(plan.slowing.stop, 1.0)
    distances = np.append(line.distances, line.distances[-1] + beyond)
    axle = [
        np.interp(plan.slowing.stop, distances, axis) for axis in extended(line.poses, beyond).T
    ]
    bars = [(front, side, height) for height in np.linspace(0, 1.6, 17) for side in (-2, 2)]
    return transform(planar(*axle), np.array(bars))


def cleared_markers(types: Types, last: Decision, stamp: int) -> Any:
    marker = types("visualization_msgs/msg/Marker")
    stamped = header(types, stamp, _frame(last))
    return types(MARKERS_TYPE)(
        markers=[marker(header=stamped, ns=name, action=_DELETE) for name in _NAMESPACES]
    )


def _frame(decision: Decision) -> str:
    return decision.capture.ego.child_frame or "base_link"

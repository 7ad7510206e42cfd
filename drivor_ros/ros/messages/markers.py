"""The plan and the car's surroundings for RViz.

Markers are in the car's own frame: RViz then follows the car with no TF publisher, and its 32-bit
floats never meet map coordinates. Their ids are fixed, so each frame replaces the last.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from drivor_ros.core.geometry import xyz
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.pipeline.results import Decision
from drivor_ros.pipeline.status import why_slowed
from drivor_ros.ros.messages.basic import Types, duration, header, points, vector
from drivor_ros.ros.pictures import ALARM_COLOUR, CHOICE_COLOUR, candidate_colours
from drivor_ros.ros.sketches import SKETCHES, Stroke, sketches, wall_pose
from drivor_ros.settings.schema import Settings

MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"
_NAMESPACES = ("candidates", "choice", "scores", "vehicle", "reason", *SKETCHES)
_CUBE, _LINE_STRIP, _LINE_LIST, _TEXT = 1, 4, 5, 9
_DELETE = 2
_AXLE = (0, 0, 0)
_WHITE = (255, 255, 255)


class _Pen:
    def __init__(self, types: Types, decision: Decision, settings: Settings) -> None:
        self._types = types
        self._header = header(types, decision.capture.stamp, _frame(decision))
        self._axle = np.negative(xyz(settings.odometry.offset))
        self._lifetime = duration(types, settings.max_plan_age + 0.5)  # in case the node dies

    def colour(self, rgb: Sequence[int], alpha: float = 1.0) -> Any:
        r, g, b = (int(level) / 255 for level in rgb)
        return self._types("std_msgs/msg/ColorRGBA")(r=r, g=g, b=b, a=alpha)

    def marker(
        self, name: str, kind: int, place: Sequence[float], scale: Sequence[float], **fields: Any
    ) -> Any:
        """`place` is x, y and z from the rear axle."""
        [position] = points(self._types, (self._axle + place)[None])
        return self._types("visualization_msgs/msg/Marker")(
            header=self._header,
            ns=name,
            type=kind,
            pose=self._types("geometry_msgs/msg/Pose")(position=position),
            scale=vector(self._types, *scale),
            lifetime=self._lifetime,
            **fields,
        )

    def segments(self, name: str, width: float, ends: list[Any], colours: list[Any]) -> Any:
        fields = {"color": self.colour(_WHITE), "points": ends, "colors": colours}
        return self.marker(name, _LINE_LIST, _AXLE, [width], **fields)

    def strokes(self, name: str, strokes: list[Stroke]) -> Any:
        ends = [end for stroke in strokes for end in points(self._types, stroke.ends)]
        colours = [each for s in strokes for each in [self.colour(s.colour)] * len(s.ends)]
        return self.segments(name, SKETCHES[name], ends, colours)

    def text(self, name: str, position: Sequence[float], lines: list[str]) -> Any:
        # No spaces: RViz 2 draws them many letters wide.
        fields = {"color": self.colour(_WHITE), "text": "\n".join(lines).replace(" ", "_")}
        return self.marker(name, _TEXT, position, [0, 0, 0.6], **fields)


def markers_message(types: Types, decision: Decision, settings: Settings) -> Any:
    plan, vehicle, pen = decision.plan, settings.vehicle, _Pen(types, decision, settings)
    ends, colours = [], []
    lines = np.pad(np.clip(plan.candidates[..., :2], -1e4, 1e4), ((0, 0), (1, 0), (0, 1)))
    for line, rgb in zip(lines, candidate_colours(plan, settings.markers.color_by), strict=True):
        corners = points(types, line)
        ends += [end for segment in pairwise(corners) for end in segment]
        colours += [pen.colour(rgb, 0.9)] * 2 * (len(corners) - 1)
    chosen = points(types, np.pad(plan.trajectory.poses[:, :2], ((0, 0), (0, 1))) + (0, 0, 0.1))
    bold = pen.colour(ALARM_COLOUR if plan.is_alarming else CHOICE_COLOUR)
    body = (vehicle.front + vehicle.rear, vehicle.width, 0.02)
    centre = (vehicle.front - vehicle.rear) / 2, 0, 0
    markers = [
        pen.segments("candidates", 0.06, ends, colours),
        pen.marker("choice", _LINE_STRIP, _AXLE, [0.35], color=bold, points=chosen),
        pen.text("scores", (2, 6, 1.5), _scores(decision)),
        pen.marker("vehicle", _CUBE, centre, body, color=pen.colour((200, 200, 200), 0.35)),
    ]
    if (wall := wall_pose(plan, vehicle.front)) is not None:
        markers.append(pen.text("reason", (*wall[:2], 2.2), [why_slowed(plan)]))
    markers += [pen.strokes(name, each) for name, each in sketches(decision, vehicle).items()]
    absent = [name for name in _NAMESPACES if all(marker.ns != name for marker in markers)]
    markers += _deleted(types, absent, decision, decision.capture.stamp)
    markers.sort(key=lambda marker: _NAMESPACES.index(marker.ns))
    return types(MARKERS_TYPE)(markers=markers)


def cleared_markers(types: Types, last: Decision, stamp: int) -> Any:
    return types(MARKERS_TYPE)(markers=_deleted(types, _NAMESPACES, last, stamp))


def _scores(decision: Decision) -> list[str]:
    plan = decision.plan
    lines = [f"[{plan.style}]", f"by:{plan.selected_by}"]
    if decision.withheld:
        lines.append(f"NOT DRIVEN:{decision.withheld.cause.title}")
    if plan.slowing:
        lines.append(f"slowed:{plan.slowing.reason}")
    if unheeded := plan.remarks[plan.selected].unheeded:
        lines.append(f"NOT {unheeded.replace(': ', ':')}")
    vetoes = Counter(fault for fault in plan.faults if fault)
    lines += [f"{count} vetoed:{fault}" for fault, count in vetoes.most_common()]
    scores = zip(SUB_SCORES, plan.sub_scores[plan.selected], strict=True)
    return lines + [f"{name}:{score:.2f}" for name, score in scores]


def _deleted(types: Types, names: Sequence[str], decision: Decision, stamp: int) -> list[Any]:
    marker, stamped = types("visualization_msgs/msg/Marker"), header(types, stamp, _frame(decision))
    return [marker(header=stamped, ns=name, action=_DELETE) for name in names]


def _frame(decision: Decision) -> str:
    return decision.capture.ego.child_frame or "base_link"

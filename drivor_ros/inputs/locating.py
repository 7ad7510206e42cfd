"""What the map says at one capture, and what is wrong with that."""

import numpy as np

from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.intent import Guidance
from drivor_ros.inputs.map_feed import MapFeed
from drivor_ros.world.gates import GateKind
from drivor_ros.world.map_view import MapView
from drivor_ros.world.polygons import in_any


def view_of_the_map(
    feed: MapFeed, guidance: Guidance, ego: EgoState, stamp: int, *, obeys_signals: bool
) -> tuple[MapView | None, list[Problem]]:
    if feed.viewer is None:
        return None, []
    # A command that is given wins over the route, at a fork as for the network.
    route = guidance.route if guidance.source == "route" else None
    try:
        pose = feed.pose(ego, stamp)
    except Refusal as refusal:
        return None, [refusal.problem]
    view = feed.viewer.view(pose, guidance.command, route)
    warnings = [Problem(Cause.MAP_INCOMPLETE, warning) for warning in view.road_map.warnings]
    if not in_any(view.drivable, np.array([pose[:1]]), np.array([pose[1:2]])).all():
        warnings.append(Problem(Cause.OFF_THE_MAP, "the car is not on its roads"))
    ahead = (each.gate for each in view.gates if each.is_own and each.distance > 0)
    if not obeys_signals and (
        signal := next((g for g in ahead if g.kind == GateKind.SIGNAL), None)
    ):
        warnings.append(Problem(Cause.NO_SIGNALS, f"{signal.signal:.40} lies ahead"))
    return view, warnings

"""The six sub-scores and the PDM score. One that lacks its inputs is NaN."""

from dataclasses import dataclass

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.evaluation.scoring.comfort import is_comfortable
from drivor_ros.evaluation.scoring.tracking import follow, references
from drivor_ros.planning.scores import COLLISION, COMFORT, DIRECTION, DRIVABLE_AREA, PROGRESS, TTC
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.collisions import collision_scores, ttc_scores
from drivor_ros.world.footprints import Footprints, place_footprints
from drivor_ros.world.polygons import in_any, pack
from drivor_ros.world.polylines import distance_along
from drivor_ros.world.scene import Road, Scene

NO_ROAD = Road(*[pack([])] * 4)
_DIRECTION_WINDOW = 11  # movements
LEAST_PROGRESS = 5.0  # [m] below it, progress is not compared


@dataclass(frozen=True)
class Scores:
    sub_scores: Floats  # (N, 6)
    progress_m: Floats  # (N,)
    tracked: Floats  # (N, 41, 3) the path that the car took, in the scene's frame


def pdms(sub_scores: Floats) -> Floats:
    """Sub-scores (..., 6) to (...)."""
    merit = 5 * sub_scores[..., TTC] + 5 * sub_scores[..., PROGRESS] + 2 * sub_scores[..., COMFORT]
    return sub_scores[..., COLLISION] * sub_scores[..., DRIVABLE_AREA] * merit / 12


def score(candidates: Floats, scene: Scene, vehicle: Vehicle, reference: int | None) -> Scores:
    """Candidates (N, 8, 3) are in the car's frame; progress is relative to `reference` of them."""
    states = tracked_states(candidates, scene, vehicle)
    scores = np.full((len(candidates), len(SUB_SCORES)), np.nan)
    scores[:, COMFORT] = is_comfortable(states)
    states[..., :3] = to_parent(scene.pose, states[..., :3])
    footprints = place_footprints(states, vehicle, scene.road)
    if scene.road:
        scores[:, DRIVABLE_AREA] = ~footprints.off_road.any(axis=0)
        if len(scene.road.lanes.boxes):
            scores[:, DIRECTION] = direction_scores(footprints, scene.road)
    if scene.objects:
        scores[:, COLLISION] = collision_scores(footprints, scene.objects, scene.road or NO_ROAD)
        scores[:, TTC] = ttc_scores(footprints, scene.objects, scene.road or NO_ROAD)
    advance = np.full(len(candidates), np.nan)
    if scene.centre_line is not None:
        advance = advances(footprints, scene.centre_line)
        if scene.road and scene.objects and reference is not None:
            multiplier = scores[:, COLLISION] * scores[:, DRIVABLE_AREA]
            earned = advance * multiplier
            larger = np.maximum(earned, earned[reference])
            share = earned / np.maximum(larger, LEAST_PROGRESS)
            scores[:, PROGRESS] = np.where(larger > LEAST_PROGRESS, share, multiplier > 0)
    return Scores(scores, advance, states[..., :3])


def tracked_states(candidates: Floats, scene: Scene, vehicle: Vehicle) -> Floats:
    """(N, 41, 6) of a car that follows each, in its frame at the start."""
    start = np.array([0, 0, 0, scene.speed, scene.acceleration, 0], np.float64)
    return follow(references(candidates), start, vehicle.wheelbase)


def advances(footprints: Footprints, centre_line: Floats) -> Floats:
    """(N,) [m] along it."""
    ends = (np.column_stack([footprints.x[t], footprints.y[t]]) for t in (0, -1))
    first, last = (distance_along(centre_line, points) for points in ends)
    return np.maximum(last - first, 0)


def direction_scores(footprints: Footprints, road: Road, excused: Flags | bool = False) -> Floats:
    """`excused` (T, N) says where leaving the route's lanes does not count."""
    astray = ~(in_any(road.route_lanes, footprints.x, footprints.y) | excused)[1:]
    movements = np.hypot(np.diff(footprints.x, axis=0), np.diff(footprints.y, axis=0)) * astray
    sums = np.cumsum(np.pad(movements, ((_DIRECTION_WINDOW, 0), (0, 0))), axis=0)
    worst = (sums[_DIRECTION_WINDOW:] - sums[:-_DIRECTION_WINDOW]).max(axis=0)  # [m]
    return np.select([worst < 2, worst < 6], [1.0, 0.5], 0.0)

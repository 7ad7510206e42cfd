"""NAVSIM v2's sub-scores and its one-stage EPDMS. One that lacks its inputs is NaN.

They judge a plan. The network predicts none of them: its six heads are v1's.
"""

import math
from typing import NamedTuple

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.core.compiled import compiled
from drivor_ros.core.geometry import to_parent
from drivor_ros.evaluation.scoring.comfort import Ride, history_comfort
from drivor_ros.evaluation.scoring.pdms import (
    LEAST_PROGRESS,
    NO_ROAD,
    advances,
    direction_scores,
    tracked_states,
)
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.boxes import overlap
from drivor_ros.world.collisions import collision_scores, ttc_scores
from drivor_ros.world.footprints import Footprints, place_footprints
from drivor_ros.world.polygons import Polygons, holds, in_any
from drivor_ros.world.polylines import distances_from
from drivor_ros.world.scene import Objects, Scene

GATES = ("collision", "drivable_area", "direction", "signals")  # these multiply
MERITS = {"progress": 5, "ttc": 5, "lane_keeping": 2, "history_comfort": 2}  # with their weights
OF_ONE_PLAN = (*GATES, *MERITS)  # extended comfort needs two
PAST_TIMES = np.arange(-15, -1) / 10  # [s] NAVSIM leaves out the last step before the present
_EXTENDED_COMFORT_WEIGHT = 2
_TTC_STEPS = 32  # it looks no further than the plan's end
_OFF_CENTRE, _OFF_CENTRE_STEPS = 0.5, 20  # [m] for so long fails lane keeping


class SignalledLanes(NamedTuple):
    """The route's ways across junctions with signals."""

    polygons: Polygons
    red: Floats  # (lanes, 41) 1 or 0 at each step; NaN where the signal's state is not known


class Extras(NamedTuple):
    """What v2 needs besides a `Scene`, in its frame."""

    sideways_acceleration: float = 0.0  # [m/s²] now
    past: Ride | None = None  # at PAST_TIMES, with headings from the present one
    lane_centre: Floats | None = None  # (N, 2)
    signalled: SignalledLanes | None = None


def epdms(sub_scores: Floats, extended_comfort: Floats) -> Floats:
    """Of sub-scores (..., 8). Without an earlier plan, extended comfort is NaN and is left out."""
    gates, merits = sub_scores[..., : len(GATES)], sub_scores[..., len(GATES) :]
    weights = np.array(list(MERITS.values()))
    last_weight = _EXTENDED_COMFORT_WEIGHT * np.isfinite(extended_comfort)
    merit = merits @ weights + last_weight * np.nan_to_num(extended_comfort)
    return np.asarray(gates.prod(axis=-1) * merit / (weights.sum() + last_weight))


def score_v2(paths: Floats, scene: Scene, extras: Extras, vehicle: Vehicle) -> Floats:
    """Paths (N, 8, 3) to sub-scores (N, 8). The first path is the human's.

    Progress is relative to that one, and no path loses a sub-score that the human loses too.
    """
    states, road = tracked_states(paths, scene, vehicle), scene.road
    scores: dict[str, Floats] = {name: np.full(len(paths), np.nan) for name in OF_ONE_PLAN}
    if extras.past:
        sideways = extras.sideways_acceleration
        scores["history_comfort"] = history_comfort(states, sideways, extras.past, vehicle)
    states[..., :3] = to_parent(scene.pose, states[..., :3])
    car = place_footprints(states, vehicle, road)
    if scene.objects:
        objects = _not_yet_touched(scene.objects, car)
        scores["collision"] = collision_scores(car, objects, road or NO_ROAD)
        early = place_footprints(states[:, :_TTC_STEPS], vehicle, road)
        scores["ttc"] = ttc_scores(early, objects, road or NO_ROAD)
    if road:
        in_a_junction = in_any(road.intersections, car.x, car.y)
        scores["drivable_area"] = np.where(car.off_road.any(axis=0), 0.0, 1.0)
        if len(road.lanes.boxes):
            scores["direction"] = direction_scores(car, road, excused=in_a_junction)
        if extras.lane_centre is not None:
            scores["lane_keeping"] = _lane_keeping(car, extras.lane_centre, in_a_junction)
    if extras.signalled:
        scores["signals"] = _signal_scores(car, extras.signalled)
    if scene.centre_line is not None:
        multipliers = np.prod([scores[name] for name in GATES], axis=0)
        scores["progress"] = _progress(advances(car, scene.centre_line), multipliers)
    for name, values in scores.items():
        if values[0] == 0 and name not in ("progress", "history_comfort"):  # as NAVSIM does
            values[:] = 1.0
    return np.column_stack(list(scores.values()))


def _not_yet_touched(objects: Objects, car: Footprints) -> Objects:
    """Without those that overlap the car from the start."""
    own = car.x[0, 0], car.y[0, 0], car.cos[0, 0], car.sin[0, 0], car.half_length, car.half_width
    is_clear = np.ones(len(objects.poses), bool)
    for row, ((x, y, heading), size) in enumerate(
        zip(objects.poses[:, 0], objects.sizes, strict=True)
    ):
        if math.dist((x, y), own[:2]) < size.sum() + 2 * car.half_length:
            box = x, y, math.cos(heading), math.sin(heading), size[0] / 2, size[1] / 2
            is_clear[row] = not overlap(own, box)
    return Objects._make(column[is_clear] for column in objects)


def _progress(advance: Floats, multipliers: Floats) -> Floats:
    earned = advance * multipliers
    larger = np.maximum(earned, earned[0])  # NaN if a gate is
    shares = np.minimum(advance / np.maximum(larger, LEAST_PROGRESS), 1.0)
    return np.where(larger <= LEAST_PROGRESS, 1.0, shares)


def _lane_keeping(car: Footprints, centre: Floats, in_a_junction: Flags) -> Floats:
    """Time within a junction neither counts nor ends a spell off the centre."""
    offsets = distances_from(centre, np.column_stack([car.x.ravel(), car.y.ravel()]))
    is_off = offsets.reshape(car.x.shape) > _OFF_CENTRE
    counts = np.cumsum(is_off & ~in_a_junction, axis=0)
    at_the_last_return = np.maximum.accumulate(counts * (~is_off & ~in_a_junction), axis=0)
    longest_spells = np.max(counts - at_the_last_return, axis=0)
    return np.where(longest_spells < _OFF_CENTRE_STEPS, 1.0, 0.0)


def _signal_scores(car: Footprints, lanes: SignalledLanes) -> Floats:
    touches = _touches(car, lanes.polygons)  # (lanes, T, N)
    at_red = (touches & (lanes.red == 1)[..., None]).any(axis=(0, 1))
    at_unknown = (touches & np.isnan(lanes.red)[..., None]).any(axis=(0, 1))
    return np.select([at_red, at_unknown], [0.0, np.nan], 1.0)


@compiled
def _touches(car: Footprints, polygons: Polygons) -> Flags:
    times, count = car.x.shape
    found = np.zeros((len(polygons.boxes), times, count), np.bool_)
    for p in range(len(polygons.boxes)):
        for t in range(times):
            for n in range(count):
                x, y = car.x[t, n], car.y[t, n]
                box = x, y, car.cos[t, n], car.sin[t, n], car.half_length, car.half_width
                found[p, t, n] = holds(polygons, p, x, y)
                for x0, y0, x1, y1 in polygons.edges[polygons.spans[p, 0] : polygons.spans[p, 1]]:
                    length = math.hypot(x1 - x0, y1 - y0)
                    if length > 0:
                        cos, sin = (x1 - x0) / length, (y1 - y0) / length
                        edge = (x0 + x1) / 2, (y0 + y1) / 2, cos, sin, length / 2, 0.0
                        found[p, t, n] |= overlap(box, edge)
    return found

"""Where oncoming vehicles will be if they keep to their lanes.

A guess from a vehicle's motion cannot know of a bend, and so is not trusted for long. Its lane is.
"""

import math
from dataclasses import replace

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.world.lane_graph import LaneGraph, Link
from drivor_ros.world.map_view import MapView
from drivor_ros.world.polylines import distances_of
from drivor_ros.world.prediction import Kind, Prediction

_REACH = 100.0  # [m] ahead of the car
_MOVING = 1.0  # [m/s] towards it
_IN_THE_LANE, _ALONG_IT = 1.5, math.radians(30)  # [m] from its centre, [rad]
_MOST_LINKS = 50


def with_oncoming_in_lane(objects: Prediction, view: MapView) -> Prediction:
    """Each such vehicle gets a second row. Its guess stays, since it may be leaving the lane."""
    now = objects.poses[:, 0]
    is_near = (now[:, 0] > 0) & (np.hypot(now[:, 0], now[:, 1]) < _REACH)
    is_guessed_vehicle = objects.are_guessed & (objects.kinds == Kind.VEHICLE)
    is_oncoming = is_near & is_guessed_vehicle & (objects.velocities[:, 0] < -_MOVING)
    courses = {}
    for row in np.flatnonzero(is_oncoming).tolist():
        course = _in_lane(to_parent(view.pose, objects.poses[row]), view.graph)
        if course is not None:
            courses[row] = to_local(view.pose, course)
    if not courses:
        return objects
    added = np.array(list(courses.values()))
    added[..., 2] = np.unwrap(added[..., 2])
    rows = [*range(len(now)), *courses]
    return replace(
        objects,
        names=[objects.names[row] for row in rows],
        poses=np.concatenate([objects.poses, added]),
        sizes=objects.sizes[rows],
        kinds=objects.kinds[rows],
        are_new=objects.are_new[rows],
        are_guessed=np.append(objects.are_guessed, np.zeros(len(added), bool)),
    )


def _in_lane(guess: Floats, graph: LaneGraph) -> Floats | None:
    """At the pace of the `guess` (12, 3) on the map, and no further than the next junction."""
    step_x, step_y, _ = guess[1] - guess[0]
    pose = np.array([*guess[0, :2], math.atan2(step_y, step_x)])  # its box may face backwards
    matches = [each for each in graph.matches(pose, _IN_THE_LANE) if each.angle < _ALONG_IT]
    match = min(matches, key=lambda each: each.misfit, default=None)
    if match is None or not _is_plain(match.link):
        return None
    link, distances = match.link, match.along + distances_of(guess[:, :2])
    centre = link.at(distances)
    for _ in range(_MOST_LINKS):
        distances = distances - link.length
        if distances[-1] <= 0 or len(link.successors) != 1 or not _is_plain(link.successors[0]):
            break
        link = link.successors[0]
        centre[distances > 0] = link.at(distances[distances > 0])
    if distances[1] > 0 and link is match.link:  # it is all but in the junction
        return None
    sideways = np.column_stack([-np.sin(centre[:, 2]), np.cos(centre[:, 2])])
    centre[:, :2] += match.aside * sideways
    return centre


def _is_plain(link: Link) -> bool:
    """In a junction its way is not known, and on a single track it will steer aside."""
    return not (link.lane.intersection or link.lane.two_way)

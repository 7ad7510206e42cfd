"""Routes on made-up lanes and on real maps."""

import math
from dataclasses import replace

import numpy as np
import pytest

from drivor_ros.core.observation import Command
from drivor_ros.errors import InputError
from drivor_ros.world.gates import GateKind
from drivor_ros.world.lane_graph import LaneGraph
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.maps.files import read_map
from drivor_ros.world.polygons import in_any
from drivor_ros.world.polylines import distances_of, with_headings
from drivor_ros.world.road_map import lane_between
from drivor_ros.world.routing import line_through, line_to_goal
from support.town import EASTBOUND, TOWN

MAPS = ["campus", "intersection", "karlsruhe", "kashiwanoha", "sample"]


def lane(name, start, end, y, **facts):
    left, right = (np.array([(start, y + side), (end, y + side)], float) for side in (1.75, -1.75))
    return replace(lane_between(left, right), id=name, **facts)


def two_lanes(*, may_change):
    return LaneGraph(
        [
            lane("a", 0, 50, 0),
            lane("b", 50, 100, 0, changes_to=("d",) if may_change else ()),
            lane("c", 0, 50, 3.5),
            lane("d", 50, 100, 3.5),
            lane("e", 100, 150, 3.5),
        ]
    )


def test_it_changes_lanes_smoothly_and_only_where_that_is_allowed():
    start, goal = np.array([10.0, 0, 0]), np.array([120, 3.2, 0])
    line = line_to_goal(two_lanes(may_change=True), start, goal)
    np.testing.assert_allclose(line[[0, -1]], [(8, 0), (120, 3.5)], atol=1e-6)
    assert not line[line[:, 0] <= 50, 1].any()
    assert np.abs(with_headings(line)[:, 2]).max() < math.radians(10)
    np.testing.assert_allclose(
        line_through(two_lanes(may_change=True), "ade", goal)[8:], line[0:], atol=0.01
    )
    with pytest.raises(InputError, match=r"no lanes lead from the car's \(a\) to the goal's \(e\)"):
        line_to_goal(two_lanes(may_change=False), start, goal)


def test_a_goal_behind_the_car_is_reached_round_the_block():
    start, goal = np.array([160, EASTBOUND, 0]), np.array([140, EASTBOUND, 0])
    assert 300 < distances_of(line_to_goal(LaneGraph(TOWN.lanes), start, goal))[-1] < 400


def test_a_two_way_lane_is_driven_in_either_direction():
    graph = LaneGraph([lane("a", 0, 50, 0, two_way=True), lane("b", 50, 99, 0, two_way=True)])
    goal = np.array([10, 0, math.pi])
    for line in (
        line_to_goal(graph, np.array([80, 0, math.pi]), goal),
        line_through(graph, "ba", goal),
    ):
        assert (np.diff(line[:, 0]) < 0).all()
        assert line[-1] == pytest.approx((10, 0))


@pytest.mark.parametrize(
    ("ids", "words"), [("axb", "no lane x"), ("ae", "e does not follow"), ("a", "70 m from")]
)
def test_named_lanes_that_make_no_route_are_refused(ids, words):
    with pytest.raises(InputError, match=words):
        line_through(two_lanes(may_change=True), ids, np.array([120.0, 0, 0]))


@pytest.mark.parametrize("name", MAPS)
def test_routes_on_a_real_map_stay_on_its_roads_and_meet_its_controls(shared, name):
    road_map = read_map(shared / f"data/autoware/{name}.osm", "utm")
    viewer, random = MapViewer(road_map), np.random.default_rng(0)
    assert not road_map.warnings
    links, lengths, kinds = viewer.graph.links, [], set()
    for first in random.choice(links, 25):
        last = first
        for _ in range(12):
            last = random.choice(last.successors + last.changes_to or [last])
        start, goal = first.poses[0], last.poses[len(last.poses) // 2]
        line = line_to_goal(viewer.graph, start, goal)
        assert line[-1] == pytest.approx(goal[:2], abs=0.5)
        assert in_any(road_map.drivable, *line[1:].T[:, None].copy()).mean() > 0.97
        assert np.abs(np.diff(with_headings(line)[:, 2])).max(initial=0) < 1
        lengths.append(distances_of(line)[-1])
        for command in Command.LEFT, Command.RIGHT:
            kinds |= {ahead.gate.kind for ahead in viewer.view(start, command, None).gates}
    assert max(lengths) > 80
    assert GateKind.SIGNAL in kinds
    assert (GateKind.STOP_SIGN in kinds) == (name in ("campus", "kashiwanoha"))

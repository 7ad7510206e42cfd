"""The preference for the lane's centre."""

import numpy as np
import pytest

from drivor_ros.core.observation import Command
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.settings.schema import Settings
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.polylines import with_headings
from drivor_ros.world.road_map import Lane, RoadMap
from drivor_ros.world.route import PlacedRoute, Route
from support.networks import arc, proposals
from support.town import EASTBOUND, TOWN

KEEPING = Settings(lane_keeping=1.0)
GOOD, BETTER = [3.0] * 6, [3.5] * 6


def in_the_lane(aside, speed=6.0):
    pose = np.array([25.0, EASTBOUND + aside, 0.0])
    return Context(speed, map=MapViewer(TOWN).view(pose, Command.STRAIGHT, None))


@pytest.mark.parametrize("side", [1, -1])
def test_it_steers_back_to_the_centre_only_when_asked(side):
    offered = proposals(arc(6), arc(6, 0, -0.002 * side), logits=[BETTER, GOOD])
    context = in_the_lane(0.4 * side)
    assert choose(offered, context, Settings()).selected == 0
    plan = choose(offered, context, KEEPING)
    assert (plan.selected, plan.selected_by) == (1, "lane keeping")


def test_it_never_prefers_waiting_to_leaving_the_centre():
    offered = proposals(arc(0), arc(0, 1.2, 0.03), logits=[GOOD, BETTER])
    assert choose(offered, in_the_lane(0, speed=0), KEEPING).selected == 1


def test_it_does_not_outweigh_a_collision_that_the_network_sees():
    offered = proposals(arc(6), arc(6, 0, 0.003), logits=[[-1, 3, 3, 3, 3, 3], GOOD])
    assert choose(offered, in_the_lane(0), KEEPING).selected == 1


def test_off_the_lanes_it_has_no_say():
    offered = proposals(arc(6), arc(6, 0, 0.003), logits=[GOOD, BETTER])
    assert choose(offered, in_the_lane(30), KEEPING).selected == 1


def on_two_lanes(route_ends_at, may_change=True):
    """The car is in the right lane, at y = 0. Its route drifts aside over the whole street."""

    def lane(name, y, other):
        outline = np.array([(0, y - 1.75), (120, y - 1.75), (120, y + 1.75), (0, y + 1.75)])
        centre = np.array([(0.0, y), (120.0, y)])
        return Lane(
            [outline], centre_line=centre, id=name, changes_to=(other,) if may_change else ()
        )

    road_map = RoadMap([], [lane("right", 0, "left"), lane("left", 3.5, "right")])
    points = np.linspace((0, 0), (120, route_ends_at), 61)
    route = PlacedRoute(Route(points), "map", 0.0, with_headings(points))
    return Context(6.0, map=MapViewer(road_map).view(np.zeros(3), Command.STRAIGHT, route))


@pytest.mark.parametrize(
    ("route_ends_at", "may_change", "selected"), [(3.5, True, 1), (1.0, True, 0), (3.5, False, 0)]
)
def test_it_makes_for_the_lane_that_the_route_changes_to(route_ends_at, may_change, selected):
    offered = proposals(arc(6), arc(6, 0, 0.003), logits=[GOOD, GOOD])
    assert choose(offered, on_two_lanes(route_ends_at, may_change), KEEPING).selected == selected

import numpy as np
import pytest

from drivor_ros.bags.playback import find_topics, play
from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import planar, transform
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.errors import InputError
from drivor_ros.inputs.channels import channels
from drivor_ros.inputs.collector import Collector
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.schema import Settings
from drivor_ros.world.route import Route
from support.drives import collect, drive, save_bag

START = nanoseconds(99.5)
RIGHT_TURN = np.array([[-10.0, 0], [10, 0], [10, -50]])


def command_at(points, x=0.0, y=0.0, heading=0.0):
    return Route(np.array(points, float)).command(np.array([x, y]), heading, 10)


def route(points, frame="odom"):
    return "route", sensors.route(bag_type, START, frame, points), START


def command(text, now=START):
    return "command", bag_type("std_msgs/msg/String")(data=text), now


@pytest.mark.parametrize(("side", "expected"), [(1.9, "straight"), (2.1, "left"), (-2.1, "right")])
def test_the_point_twenty_metres_on_decides(side, expected):
    goal = np.array([np.sqrt(100 - side**2), side])
    points = [[-5, 0], [10, 0], (10, 0) + 3 * goal]
    assert command_at(points) == expected
    assert command_at(points, y=3, heading=0.5) == expected  # the route's frame, not the car's


@pytest.mark.parametrize(("side", "turn"), [(1, "left"), (-1, "right")])
@pytest.mark.parametrize(("radius", "is_a_turn"), [(8, True), (25, True), (40, False), (90, False)])
def test_least_turn_tells_a_bend_from_a_turn(side, turn, radius, is_a_turn):
    angles = np.linspace(0, np.pi / 2, 200)
    bend = radius * np.column_stack([np.sin(angles), side * (1 - np.cos(angles))])
    followed = Route(np.vstack([(-50, 0), bend, bend[-1] + (0, side * 50)]))
    assert followed.command(np.zeros(2), 0, 10) == turn
    assert followed.command(np.zeros(2), 0, 10, least_turn=30) == (
        turn if is_a_turn else "straight"
    )


def test_a_route_that_crosses_itself_is_followed_in_order():
    corners = np.array([[0, 0], [100, 0], [100, 30], [50, 30], [50, -8], [90, -8]], float)
    followed = Route(corners)
    outward = [followed.command(np.array([x, 0.4]), 0, 10) for x in range(0, 75)]
    assert set(outward) == {"straight"}
    for x, y, heading in [
        (100, 5, 1.57),
        (100, 25, 1.57),
        (80, 30, 3.14),
        (55, 30, 3.14),
        (50, 15, -1.57),
    ]:
        followed.command(np.array([x, y]), heading, 10)
    assert followed.command(np.array([50.3, 0]), -1.57, 10) == "left"
    assert command_at(corners, 50, 0.4) == "straight"  # the same, from a cold start
    assert command_at(corners, 50.3, 0, -1.57) == "left"


def test_a_route_that_comes_past_twice_starts_with_its_first_pass():
    lap = [[0, 0], [60, 0], [60, 40], [-20, 40], [-20, 0.2], [15, 0.2], [15, -40]]
    assert command_at(lap, 5, 0.2) == "straight"


def test_the_end_of_a_route():
    for x in (0, 5, 9):
        assert command_at([[-5, 0], [5, 0], [5, 0]], x) == "straight"
    with pytest.raises(InputError, match="15 m from it"):
        command_at([[-5, 0], [5, 0]], 20)
    with pytest.raises(InputError, match="against it"):
        command_at([[5, 0], [-5, 0]])


def test_a_route_in_another_frame_is_transformed_or_refused_by_name(tmp_path):
    odom_in_map = planar(500, -200, 2.0)
    in_map = route(transform(odom_in_map, RIGHT_TURN)[:, :2], "map")
    link = "tf", sensors.transforms(bag_type, START, "map", {"odom": odom_in_map}), START
    with Bag(save_bag(tmp_path / "bag", [in_map, link, *drive(frames=60)])) as bag:
        captures, problems = collect(play(bag, find_topics(bag, channels(Settings(), CAMERAS))))
    assert (captures[0].command, captures[0].command_source) == ("right", "route")
    assert "map to odom" in str(problems[-1])  # the transform has grown too old
    captures, problems = collect([in_map, *drive()])
    assert not captures
    assert "map to odom" in str(problems[0])


def test_a_broken_route_stops_planning_until_it_is_cleared():
    broken = route(RIGHT_TURN)
    broken[1].poses[1].pose.position.x = np.nan
    assert "not finite" in str(collect([broken, *drive()])[1][0])
    captures, _ = collect([broken, ("route", bag_type("nav_msgs/msg/Path")(), START), *drive()])
    assert captures[0].command_source == "default"


def test_a_command_wins_over_the_route_until_it_expires():
    captures, _ = collect([route(RIGHT_TURN), command("Left"), *drive()], {"command.timeout": 1})
    assert [capture.command for capture in captures] == ["left"] * 5 + ["right"] * 5


@pytest.mark.parametrize(
    ("text", "expected"), [("Left", "left"), (" left ", "left"), ("lft", "straight")]
)
def test_commands_as_people_type_them(text, expected):
    collector = Collector(Settings(), CAMERAS)
    captures, _ = collect([command(text), *drive()], collector=collector)
    assert captures[0].command == expected
    warnings = " ".join(map(str, collector.intent.warnings(START)))
    assert ("left, straight, right, unknown" in warnings) == (text == "lft")

"""The planner, the follower and the simulator, each in its own process."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import SetBool

from drivor_ros.core.geometry import planar_pose
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.inputs.channels import OBJECTS_TYPE
from drivor_ros.ros.messages.plan import PATH_TYPE, read_plan
from drivor_ros.ros.types import ros_type
from drivor_ros.settings.file import write_config
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.sensors import default_rig, mounting_settings
from drivor_ros.sim.world import World
from support.errands import OPEN_ROAD, places, stop_lines_at
from support.graph import DRIVOR, Car, process
from support.town import Other, goal_message, objects_message

SEED = OPEN_ROAD[0]


@pytest.fixture
def demo(ros, plan_messages, tmp_path):
    values = {"checkpoint": "demo", "use_sim_time": True} | mounting_settings(default_rig())
    values["objects.topic"] = "tracked"  # the test's own, which need not agree with the cameras
    write_config(config := tmp_path / "demo.yaml", values, "")
    words = "--config", config, "--ros-args", "-r", "__ns:=/demo"
    episode = "--commands", "--seeds", SEED, "--seconds", 60, "--density", 0
    # Reading the markers too would hold up the test's tracker.
    car = Car("/demo", outputs=("path", "plan", "ack"))
    car.commands, car.states, car.reports, car.routes, car.others = [], [], [], [], []
    tracker = car.node.create_publisher(ros_type(OBJECTS_TYPE), "tracked", 10)

    def track(odometry):
        del car.plans[:-1], car.paths[:-1]  # or collecting garbage takes over a second
        tracker.publish(objects_message(car.others, stamp_of(odometry), types=ros_type))

    car.node.create_subscription(ros_type("nav_msgs/msg/Odometry"), "odom", track, 10)
    for kind, topic, heard in (
        ("geometry_msgs/msg/TwistStamped", "follower/cmd_vel", car.commands),
        ("nav_msgs/msg/Odometry", "odom", car.states),
        ("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics", car.reports),
    ):
        car.node.create_subscription(ros_type(kind), topic, heard.append, 200)
    with ExitStack() as stack:
        stack.callback(car.close)
        car.planner = stack.enter_context(process(*DRIVOR, "node", *words))
        car.follower = stack.enter_context(process(*DRIVOR, "follow", *words))
        stack.enter_context(process(*DRIVOR, "sim", "node", *episode))
        yield car


def speed(car):
    return car.states[-1].twist.twist.linear.x if car.states else np.nan


def report(car):
    statuses = (s for array in car.reports[::-1] for s in array.status if "follower" in s.name)
    return next((status.message for status in statuses), "")


def engage(car):
    client = car.node.create_client(SetBool, "follower/engage")
    car.wait(client.service_is_ready)
    car.pause(0.3)
    return car.call(client.call_async(SetBool.Request(data=True)))


def drive_off(car):
    car.wait(lambda: report(car) == "Disengaged, and ready" and speed(car) == 0, timeout=90)
    assert not car.commands
    assert engage(car).success
    car.wait(lambda: speed(car) > 5, timeout=60)


def distance_from_the_lane(car):
    errand = World(SEED, 60, 0).errand
    points = np.array([planar_pose(state.pose.pose)[:2] for state in car.states])
    return np.linalg.norm(points - errand.at(errand.along(points))[:, :2], axis=1).max()


def test_from_a_to_b_with_a_limit_a_stop_line_and_an_unseen_object(demo):
    world = World(SEED, 60, 0)

    def covered():
        [along] = world.errand.along(np.array([planar_pose(demo.states[-1].pose.pose)[:2]]))
        return along - world.errand.start

    def drive_for(seconds):
        first, until = len(demo.states), stamp_of(demo.states[-1]) + seconds * SECOND
        demo.wait(lambda: stamp_of(demo.states[-1]) > until, timeout=60)
        return [state.twist.twist.linear.x for state in demo.states[first:]]

    drive_off(demo)
    line, goal = covered() + 28, covered() + 50
    clicks = demo.advertise("goal", "geometry_msgs/msg/PoseStamped")
    lines = demo.advertise("stop_lines", "geometry_msgs/msg/PoseArray", latched=True)
    lines.publish(stop_lines_at(world, line, types=ros_type))
    assert demo.set({"speed_limit": 3}).successful
    drive_for(3)
    np.testing.assert_allclose(drive_for(1), 3, atol=0.25)
    assert demo.plans[-1].slowed_by

    demo.wait(lambda: speed(demo) == 0, timeout=60)
    clicks.publish(goal_message(*places(world, [goal])[0], types=ros_type))
    assert max(drive_for(2)) < 0.1
    assert 0 < line - covered() - VEHICLE.front < 1.5
    demo.says("slowed by the stop line")
    published = read_plan(demo.plans[-1])
    assert (published.slowing.reason, published.trajectory.distances[-1] < 0.3) == (
        "stop line",
        True,
    )

    demo.others = [Other(*places(world, [line + 13])[0], name="ghost")]
    lines.publish(stop_lines_at(world, types=ros_type))
    demo.says("slowed by the time gap (ghost)")
    demo.wait(lambda: speed(demo) > 1, timeout=60)
    demo.wait(lambda: speed(demo) == 0, timeout=60)
    assert 1.5 < line + 13 - 2.25 - covered() - VEHICLE.front < 3
    assert demo.statuses["rules"].message.endswith(
        "time gap, road, collision, free first, most room, lane keeping, steadiness"
    )

    demo.others = []
    demo.wait(lambda: demo.statuses["planner"].message == "At the goal", timeout=60)
    assert max(drive_for(1)) < 0.1
    assert covered() == pytest.approx(goal, abs=0.5)
    assert report(demo) == "Following"
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    demo.node.create_subscription(ros_type(PATH_TYPE), "drivor/route", demo.routes.append, latched)
    demo.wait(lambda: demo.routes)
    end = demo.routes[0].poses[-1].pose.position
    assert (end.x, end.y) == pytest.approx(places(world, [goal])[0, :2], abs=0.3)


def test_killing_the_planner_stops_the_car_on_the_road(demo):
    drive_off(demo)
    until = stamp_of(demo.states[-1]) + 4 * SECOND
    demo.wait(lambda: stamp_of(demo.states[-1]) > until)
    assert speed(demo) > 3
    demo.planner.kill()
    demo.wait(lambda: speed(demo) == 0 and "Holding after a fault" in report(demo))
    assert "No fresh path" in report(demo)
    assert distance_from_the_lane(demo) < 1
    assert demo.commands[-1].twist.linear.x == 0
    refusal = engage(demo)
    assert (refusal.success, refusal.message[:13]) == (False, "No fresh path")


@pytest.mark.slow
def test_a_follower_that_is_ended_brakes_to_rest_first(demo):
    drive_off(demo)
    demo.follower.terminate()
    demo.wait(lambda: demo.follower.poll() == 0)
    demo.pause(0.1)
    by_stamp = {stamp_of(command): command.twist.linear.x for command in demo.commands}
    changes = np.diff(list(by_stamp.values())) / np.diff(list(by_stamp)) * SECOND
    assert demo.commands[-1].twist.linear.x == 0
    assert np.median(changes[-15:]) == pytest.approx(-2.5)


def test_it_loads_no_torch():
    script = "import sys, drivor_ros.ros.follower_node; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert {"rclpy", "torch"} & set(modules.split()) == {"rclpy"}

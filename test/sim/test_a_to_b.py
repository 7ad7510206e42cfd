"""The demo network in closed loop, with a goal, a limit and stop lines; and the same in `eval`."""

import csv
import json

import numpy as np
import pytest

from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import planar, planar_pose
from drivor_ros.core.problems import Cause
from drivor_ros.network.engine import shared_engine
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.pipeline.status import planning_status
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.messages.markers import markers_message
from drivor_ros.settings.file import write_config
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.sensors import Sensors, default_rig
from drivor_ros.sim.world import World
from drivor_ros.world.motion import SPEED
from support.drives import save_bag
from support.errands import OPEN_ROAD, RecordingLink, places, route_to, stop_lines_at
from support.slow import some_quick
from support.town import Other, objects_message


def start(seed=OPEN_ROAD[0], **changes):
    world, settings = World(seed, 40, density=0), load_settings(checkpoint="demo", **changes)
    return world, RecordingLink(Sensors(world, default_rig()), shared_engine(settings), settings)


def status(link):
    return planning_status(link.pipeline.supervisor.drivable, []).message


@pytest.mark.parametrize("seed", some_quick(OPEN_ROAD, 1))
def test_it_rests_at_the_goal_and_sets_off_for_a_new_one(seed):
    world, link = start(seed)
    link.send("route", route_to(world, 35))
    link.run(18)
    assert (world.distance, world.state[SPEED]) == pytest.approx((35, 0), abs=0.5)
    assert status(link) == "At the goal"
    link.send("route", route_to(world, 150))
    link.run(4)
    assert world.distance > 40
    assert not world.failure()


def test_after_an_overshoot_it_stops_and_holds_unless_the_route_is_a_loop():
    for stop_at_end in True, False:
        world, link = start(**{"route.stop_at_end": stop_at_end, "route.max_distance": 3})
        link.run(5)
        link.send("route", route_to(world, world.distance + 2))
        link.run(0.2)
        assert bool(link.published[-1].plan.slowing) == stop_at_end
        if stop_at_end:
            link.run(6)
            assert status(link).startswith("Resting")
            assert world.state[SPEED] < 0.05


@pytest.mark.parametrize("seed", some_quick(OPEN_ROAD, 1))
def test_it_waits_at_a_stop_line_until_that_is_cleared(seed):
    world, link = start(seed)
    link.send("stop_lines", stop_lines_at(world, 30, 90))
    link.run(16)
    assert world.state[SPEED] < 0.05
    assert 0 < 30 - world.distance - VEHICLE.front < 1.5
    markers = markers_message(bag_type, link.published[-1], link.pipeline.settings).markers
    [wall] = (marker for marker in markers if marker.ns == "wall")
    assert wall.points[-1].x == pytest.approx(VEHICLE.front, abs=0.5)

    link.send("stop_lines", stop_lines_at(world))
    assert link.published[-1].plan.slowing is None  # at once, without a new frame
    link.run(4)
    assert world.state[SPEED] > 2


def test_stop_lines_that_cannot_be_placed_withdraw_the_plan():
    for frame in "base_link", "front", "elsewhere", "":
        world, link = start()
        link.send("tf", sensors.transforms(bag_type, world.stamp, "map", {"base_link": np.eye(4)}))
        link.run(0.2)
        link.send("stop_lines", stop_lines_at(world, 30, frame=frame))
        assert link.published[-1].reason.cause == Cause.BAD_STOP_LINES
        link.run(0.2)
        assert link.pipeline.supervisor.standing is None


def test_stop_lines_in_another_fixed_frame_are_moved_to_the_odometry():
    world, link = start()
    site = planar(500, -70, 2)
    link.send("tf_static", sensors.transforms(bag_type, 0, "site", {"map": site}))
    lines = stop_lines_at(world, 30, frame="site")
    lines.poses = [basic.pose(bag_type, site @ planar(*planar_pose(lines.poses[0])))]
    link.send("stop_lines", lines)
    link.run(12)
    assert 0 < 30 - world.distance - VEHICLE.front < 1.5


def test_evaluation_scores_and_saves_the_slowed_path(drivor, tmp_path, quick):
    world, link = start()
    link.send("stop_lines", stop_lines_at(world, 25))
    link.run(9)
    bag = save_bag(tmp_path / "bag", link.events)
    result = drivor("eval", bag, "--checkpoint", "demo", "--out", tmp_path / "out")
    assert "slowed by the stop line" in result.out
    with Bag(tmp_path / "out/plans") as plans:
        paths = [path for _, _, path in plans.messages(["/drivor/path"])]
    for path, decision in zip(paths, link.published, strict=True):
        length = np.linalg.norm(
            np.diff([planar_pose(p.pose)[:2] for p in path.poses], axis=0), axis=1
        )
        assert length.sum() == pytest.approx(decision.plan.trajectory.distances[-1], abs=1e-3)
    with (tmp_path / "out/frames.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["planner.fde"] and row["slowed_by"]]
    assert float(rows[-1]["planner.fde"]) < 1 < float(rows[-1]["random_candidate.fde"])


def test_in_evaluation_only_named_objects_affect_the_plans(drivor, tmp_path, quick):
    world, link = start()
    link.run(7)
    ghost = [Other(*places(world, [world.distance * 0.8])[0], name="=ghost")]
    stamps = sorted({stamp for _, _, stamp in link.events})
    objects = [("objects", objects_message(ghost, stamp), stamp) for stamp in stamps]
    bag = save_bag(tmp_path / "bag", sorted(objects + link.events, key=lambda event: event[2]))
    write_config(tmp_path / "named.yaml", {"objects.topic": "/objects"}, "")
    summaries = []
    for name, words in ("found", []), ("named", ["--config", tmp_path / "named.yaml"]):
        drivor("eval", bag, "--checkpoint", "demo", "--out", tmp_path / name, *words)
        summaries.append(json.loads((tmp_path / name / "summary.json").read_text()))
    found, named = summaries
    assert found["network"] == named["network"]
    assert found["planner"]["collision"] < named["planner"]["collision"] == 1
    assert ",'=ghost," in (tmp_path / "named/frames.csv").read_text()

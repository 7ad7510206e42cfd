"""One drive through the node, `drivor eval` and the simulator's loop."""

import csv
import json

import numpy as np
import pytest

from drivor_ros.bags.reader import Bag
from drivor_ros.core.stamps import stamp_of
from drivor_ros.network.engine import shared_engine
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.pipeline.results import Withdrawal
from drivor_ros.ros.messages.plan import read_plan
from drivor_ros.settings.file import write_config
from drivor_ros.sim.sensors import Sensors, default_rig
from drivor_ros.sim.world import World
from support.drives import save_bag
from support.errands import RecordingLink
from support.graph import node_process, replay

pytestmark = pytest.mark.usefixtures("plan_messages")
SETTINGS = {"checkpoint": "demo", "steadiness": 0.2, "search": True}


def drive_in_the_simulator(settings):
    """The back camera stops for a while; later the left one is black, briefly and then for long."""
    sensors = Sensors(World(200_001, 6), default_rig())
    link = RecordingLink(sensors, shared_engine(settings), settings)
    for step in range(60):
        images = sensors.photograph()
        if 15 <= step < 24:
            del images["back"]
        if step == 33 or 42 <= step < 51:
            images["left"] = np.zeros_like(images["left"])
        link.drive(images)
    return link


def story_of_the_simulator(link):
    return [
        each.reason.cause.title
        if isinstance(each, Withdrawal)
        else (each.capture.stamp, each.plan.selected, each.plan.selected_by)
        for each in link.published
    ]


def story_of_the_evaluation(folder):
    with (folder / "frames.csv").open() as file:
        rows = {int(row["stamp"]): row for row in csv.DictReader(file) if row["selected"] != "-1"}
    reasons = iter(json.loads((folder / "summary.json").read_text())["withdrawals"])
    story = []
    with Bag(folder / "plans") as bag:
        for _, _, path in bag.messages(["/drivor/path"]):
            if path.poses:
                row = rows[stamp_of(path)]
                story.append((stamp_of(path), int(row["selected"]), row["selected_by"]))
            else:
                story.append(next(reasons))
    return story


def story_of_the_node(plans):
    return [
        plan.withdrawn.partition(":")[0] or (stamp_of(plan), plan.selected, plan.selected_by)
        for plan in plans
    ]


def test_they_choose_and_withdraw_alike(car, drivor, tmp_path):
    write_config(config := tmp_path / "a.yaml", SETTINGS, "")
    link = drive_in_the_simulator(load_settings(config))
    expected, bag = story_of_the_simulator(link), save_bag(tmp_path / "bag", link.events)
    assert [each for each in expected if isinstance(each, str)] == [
        "Input stopped",
        "Camera sees nothing",
    ]
    assert {each[2] for each in expected if isinstance(each, tuple)} == {
        "total",
        "search",
        "steadiness",
    }

    for batch in 1, 4:
        drivor("eval", bag, "--config", config, "--out", tmp_path / str(batch), "--batch", batch)
        assert story_of_the_evaluation(tmp_path / str(batch)) == expected

    with node_process(car, "--config", config):
        car.says("For the simulator only", status="network")
        assert "Planned 41 of 60" in replay(car, bag)
        assert story_of_the_node(car.plans) == expected
        published, made = read_plan(car.plans[-1]), link.published[-1].plan
    for name in "candidates", "sub_scores", "totals":
        np.testing.assert_allclose(getattr(published, name), getattr(made, name), atol=1e-5)
    np.testing.assert_allclose(published.trajectory.poses, made.trajectory.poses, atol=1e-5)

"""Other weights and rules on a run's saved network outputs, and what a run shows of incidents."""

import csv
import json
import shutil

import pytest
import simplejpeg

from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.records import saved_decision
from drivor_ros.ros.messages.plan import read_plan
from drivor_ros.settings.file import write_config
from support.drives import altered, crash_bag

DEMO = "--checkpoint", "demo"
pytestmark = pytest.mark.usefixtures("quick")


def results(folder):
    """All but the timings."""
    summary = json.loads((folder / "summary.json").read_text())
    with (folder / "frames.csv").open() as file:
        rows = [row | {"latency": "", "network": ""} for row in csv.DictReader(file)]
    return rows, [summary[key] for key in ("planner", "network", "withdrawals", "warnings")]


def test_a_reused_run_equals_a_fresh_one_and_neither_decodes_nor_infers(
    drivor, sim_bags, tmp_path, monkeypatch
):
    def with_a_broken_image(role, message, now):
        if role == "left" and now == 1_001_000_000_000:
            message.data = message.data[:50]
        return message

    bag = altered(sim_bags[0], tmp_path / "bag", with_a_broken_image)
    changes = {"style": "cautious", "objects.topic": "objects", "speed_limit": 5.0}
    write_config(tmp_path / "other.yaml", changes, "")
    other = "--config", tmp_path / "other.yaml"
    assert "Planned 19 of 20" in drivor("eval", bag, "--out", tmp_path / "first", *DEMO).out
    drivor("eval", bag, "--out", tmp_path / "fresh", *DEMO, *other)
    monkeypatch.delattr("drivor_ros.network.engine.Engine.propose")
    monkeypatch.delattr("drivor_ros.inputs.observer.Observer.observe")
    result = drivor("eval", tmp_path / "first", "--out", tmp_path / "again", *other)
    assert result.code == 0, result.err
    assert results(tmp_path / "again") == results(tmp_path / "fresh") != results(tmp_path / "first")
    with Bag(tmp_path / "again/plans") as plans:
        assert plans.counts["/drivor/view/compressed"] == 19


def test_outputs_that_do_not_apply_are_not_reused(drivor, sim_bags, tmp_path):
    bag = shutil.copytree(sim_bags[0], tmp_path / "bag")
    drivor("eval", bag, "--out", tmp_path / "first", "--end", 0.5, *DEMO)

    def refusal(*words, **settings):
        write_config(
            config := tmp_path / "a.yaml", settings | {"time_gap": 2.0}, "", overwrite=True
        )
        result = drivor(
            "eval", tmp_path / "first", *words, "--out", tmp_path / "out", "--config", config
        )
        assert (result.code, list(tmp_path.glob("out/*"))) == (1, [])
        return result.err

    assert "another precision" in refusal("--precision", "bf16")
    assert "another cameras.left.time_offset" in refusal(**{"cameras.left.time_offset": 0.01})
    assert "the search needs the network" in refusal(search=True)
    assert "stands alone" in refusal("--rate", 1)
    shutil.rmtree(bag)
    assert f"{bag} is gone" in refusal()


def test_other_commands_would_need_the_network_again(drivor, sim_bags, tmp_path):
    left = bag_type("std_msgs/msg/String")(data="left")
    bag = altered(
        sim_bags[0], tmp_path / "bag", lambda _, each, now: each, [("command", left, 10**12)]
    )
    drivor("eval", bag, "--out", tmp_path / "first", "--end", 0.5, *DEMO)
    write_config(tmp_path / "a.yaml", {"command.topic": "elsewhere"}, "")
    result = drivor(
        "eval", tmp_path / "first", "--out", tmp_path / "out", "--config", tmp_path / "a.yaml"
    )
    assert (result.code, "other commands" in result.err) == (1, True)


def test_the_plans_hold_the_scores_the_reasons_and_the_cameras(drivor, sim_bags, tmp_path):
    drivor("eval", sim_bags[0], "--out", tmp_path, "--end", 0.5, *DEMO)
    run = Run(tmp_path)
    with Bag(tmp_path / "plans") as bag:
        plan, view, markers = (
            next(bag.messages([f"/drivor/{name}"])).content
            for name in ("plan", "view/compressed", "markers")
        )
    saved = saved_decision(next(run.bags[0].records()), run.settings).plan
    read = read_plan(plan)
    assert (read.sub_scores == saved.sub_scores).all()
    assert (read.selected_by, read.remarks) == (saved.selected_by, saved.remarks)
    assert simplejpeg.decode_jpeg(view.data).shape == (256, 640, 3)
    assert {"map", "route"} <= {marker.ns for marker in markers.markers if marker.points}


def test_a_collision_in_a_bags_last_seconds_is_an_incident_without_a_map(drivor, tiny, tmp_path):
    words = "--checkpoint", tiny, "--precision", "fp32", "--out", tmp_path / "out"
    result = drivor(
        "eval", crash_bag(tmp_path / "bag"), *words, "--require", "incidents.collision<1"
    )
    assert (result.code, "Incidents: 1 x collision" in result.out) == (3, True)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["incidents"]["off_road"] is None
    assert "collision" not in summary["planner"]  # no frame has its 5 s, so none is in a mean

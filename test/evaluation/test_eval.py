import csv
import json
import re
import shutil

import numpy as np
import pytest

from drivor_ros.bags.reader import Bag
from drivor_ros.core.geometry import planar_pose, to_local
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.evaluation import bag_job
from drivor_ros.evaluation.intervals import blocks_of, mean_and_margin
from drivor_ros.evaluation.measures import frame_table
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.run import evaluate
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.settings.file import write_config
from drivor_ros.settings.schema import Settings
from support.bag_forms import FORMS
from support.drives import Motion, drive, save_bag
from support.slow import some_quick

DEMO = "--checkpoint", "demo"
UNSLOWED = {"rules.enforce": False}  # the town's map has a speed limit
AGENTS = "planner", "constant_velocity", "driver", "best_candidate"


def figures(folder):
    summary = json.loads((folder / "summary.json").read_text())
    return {key: summary[key] for key in ("frames", "planned", "prediction", *AGENTS)}


def rows(folder):
    with (folder / "frames.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def first_run(sim_bags, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    evaluate(sim_bags[:1], out, load_settings(checkpoint="demo"), Window())
    return out


@pytest.fixture(scope="module")
def unslowed_run(sim_bags, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    evaluate(sim_bags[:1], out, load_settings(checkpoint="demo", **UNSLOWED), Window())
    return out


def test_the_outputs_agree_with_each_other(unslowed_run):
    summary, table = figures(unslowed_run), rows(unslowed_run)
    assert summary["frames"] == summary["planned"] == len(table) == 20
    assert summary["driver"]["ade"] == 0
    assert summary["driver"]["pdms"] > 0.9
    assert summary["best_candidate"]["ade"] <= summary["planner"]["ade"]
    assert summary["best_candidate"]["pdms"] >= summary["planner"]["pdms"]
    ade = np.mean([float(row["planner.ade"]) for row in table])
    assert ade == pytest.approx(summary["planner"]["ade"], abs=1e-5)
    [records] = Run(unslowed_run).bags[0].pieces()
    with Bag(unslowed_run / "plans") as bag:
        *paths, withdrawal = (message.content for message in bag.messages(["/drivor/path"]))
    assert not withdrawal.poses  # the recording goes on after its last images
    for path, record, row in zip(paths, records, table, strict=True):
        poses = np.array([planar_pose(stamped.pose) for stamped in path.poses])
        chosen = record["candidates"][int(row["selected"])]
        np.testing.assert_allclose(to_local(poses[0], poses[5::5])[:, :2], chosen[:, :2], atol=1e-6)


def test_the_driven_path_as_the_plan_has_no_error(unslowed_run):
    [records] = Run(unslowed_run).bags[0].pieces()
    records["candidates"][:] = records["future"][:, None]
    table = frame_table([records], Settings())
    assert table["planner.ade"].max() < 1e-5
    assert table["planner.heading_4s"].max() < 1e-6
    assert np.nanmax(table["planner.jump"]) < 0.05


@pytest.mark.parametrize("form", some_quick(list(FORMS), 2))
def test_every_form_of_a_bag_gives_the_same_figures(
    drivor, first_run, sim_bags, tmp_path, form, quick
):
    bag = FORMS[form](sim_bags[0], tmp_path / "copy")
    assert drivor("eval", bag, "--out", tmp_path / "out", *DEMO).code == 0
    assert figures(tmp_path / "out") == figures(first_run)


def test_batches_give_the_same_choices(drivor, first_run, sim_bags, tmp_path, quick):
    assert drivor("eval", sim_bags[0], "--out", tmp_path, "--batch", 7, *DEMO).code == 0
    for batched, single in zip(rows(tmp_path), rows(first_run), strict=True):
        assert batched["selected"] == single["selected"]
        assert float(batched["planner.ade"]) == pytest.approx(
            float(single["planner.ade"]), abs=1e-4
        )
    assert "batches of 7" in (tmp_path / "summary.json").read_text()


@pytest.mark.parametrize("batch", [1, 3])
def test_a_frame_without_a_drivable_candidate_says_so(drivor, tiny, tmp_path, batch):
    bag, out = save_bag(tmp_path / "bag", drive(Motion(30), frames=4)), tmp_path / "out"
    drivor("eval", bag, "--checkpoint", tiny, "--precision", "fp32", "--out", out, "--batch", batch)
    assert [row["outcome"] for row in rows(out)] == ["No drivable candidate"] * 4


def test_an_interrupted_run_resumes(drivor, sim_bags, tmp_path, monkeypatch, quick):
    write_config(tmp_path / "a.yaml", {"checkpoint": "demo", "steadiness": 10, "search": True}, "")
    words = "eval", sim_bags[0], "--config", tmp_path / "a.yaml", "--out"
    drivor(*words, tmp_path / "whole")
    words, real, seen = (*words, tmp_path / "broken"), bag_job._record, []

    def record(frame, *rest):
        seen.append(frame.number)
        if len(seen) == 8:
            raise KeyboardInterrupt
        return real(frame, *rest)

    monkeypatch.setattr(bag_job, "_record", record)
    assert drivor(*words).code == 130
    assert "other settings (style)" in drivor(*words, "--style", "navsim_v2").err
    assert drivor(*words).code == 0
    assert seen == [*range(8), *range(7, 20)]
    assert figures(tmp_path / "broken") == figures(tmp_path / "whole")


def test_from_odometry_alone(drivor, tiny, tmp_path):
    bag = save_bag(tmp_path / "=bag<b>", drive(Motion(5, 0.1), frames=70))
    words = "eval", bag, "--checkpoint", tiny, "--precision", "fp32", "--out", tmp_path / "out"
    result = drivor(*words, "--start", 1, "--end", 2.5, "--rate", 2, "--require", "ade<100")
    assert result.code == 0
    assert "commands come from the path driven" in result.out
    table, summary = rows(tmp_path / "out"), figures(tmp_path / "out")
    assert [(row["time"], row["command"]) for row in table] == [
        (t, "left") for t in ("1.0", "1.5", "2.0", "2.5")
    ]
    assert table[0]["bag"] == "'=bag<b>"
    assert "=bag<b>" not in (tmp_path / "out/report.html").read_text()
    end = 50 * np.array([np.sin(0.4), 1 - np.cos(0.4)])
    assert summary["constant_velocity"]["fde"] == pytest.approx(np.hypot(*(end - (20, 0))))
    assert "comfort" in summary["planner"]
    assert not {"pdms", "collision", "drivable_area", "progress"} & summary["planner"].keys()


def test_no_error_is_measured_across_a_loop_or_a_jump(drivor, tiny, tmp_path, quick):
    lap, jumped = drive(frames=50), drive(Motion(start=(0, 9, 0)), start=105.25, frames=50)
    again = [(role, message, now + nanoseconds(10.7)) for role, message, now in lap]
    bag = save_bag(tmp_path / "bag", lap + jumped + again)
    settings = load_settings(checkpoint=str(tiny), precision="fp32", max_plan_age=60)
    assert evaluate([bag], tmp_path / "out", settings, Window())["planned"] == 150
    errors = [row["constant_velocity.ade"] for row in rows(tmp_path / "out")]
    assert {float(error) for error in errors if error} == {0}
    assert sum(map(bool, errors)) == 3 * 11  # each stretch's last 4 s have no future


def test_requirements_set_the_exit_status(drivor, first_run, sim_bags, quick, tmp_path):
    out = shutil.copytree(first_run, tmp_path / "out")

    def check(text):
        return drivor("eval", sim_bags[0], "--out", out, *DEMO, "--require", text)

    assert [check(text).code for text in ("ade < 50", "coverage>=1", "driver.pdms>.5")] == [0] * 3
    assert check("ade<0.001").code == check("driver.jump<9").code == 3
    assert "no figure aed" in check("aed<1").err
    assert "not a requirement" in check("__import__('os')").err


def test_one_bad_bag_does_not_lose_the_rest(drivor, first_run, sim_bags, tmp_path, quick):
    (tmp_path / "bad.mcap").write_text("no bag")
    blind = save_bag(tmp_path / "blind", [event for event in drive() if event[0] == "odometry"])
    result = drivor(
        "eval", tmp_path / "bad.mcap", sim_bags[0], blind, "--out", tmp_path / "out", *DEMO
    )
    assert result.code == 1
    assert "bad.mcap cannot be read" in result.err
    assert "It has /odom (nav_msgs/msg/Odometry" in result.err
    assert figures(tmp_path / "out") == figures(first_run)


def test_a_folder_is_neither_overwritten_nor_left_claimed(drivor, sim_bags, tmp_path):
    assert "does not exist" in drivor("eval", "absent", "--out", tmp_path, *DEMO).err
    assert not list(tmp_path.iterdir())
    (tmp_path / "report.html").write_text("mine")
    assert "not empty" in drivor("eval", sim_bags[0], "--out", tmp_path, *DEMO).err


def test_tuned_weights_give_the_figures_that_tuning_promised(drivor, sim_bags, tmp_path, quick):
    before, after, config = tmp_path / "before", tmp_path / "after", tmp_path / "tuned.yaml"
    write_config(tmp_path / "plain.yaml", {"checkpoint": "demo", "objects.topic": "objects"}, "")
    drivor("eval", sim_bags[0].parent, "--out", before, "--config", tmp_path / "plain.yaml")
    promised = drivor("tune", before, "--out", config, "--trials", 200).out
    assert "20 frames, is held out" in promised
    assert "no clear gain" in promised
    assert min(load_settings(config).weights.values()[:3]) >= 1
    assert (tmp_path / "tuned.png").read_bytes().startswith(b"\x89PNG")
    assert "exists" in drivor("tune", before, "--out", config).err
    assert drivor("eval", *sim_bags, "--out", after, "--config", config).code == 0
    held_out = json.loads((after / "summary.json").read_text())["bags"][sim_bags[1].name]["planner"]
    pdms = re.search(r"the planner, with its rules, goes from (\S+) to (\S+)", promised).groups()
    assert f"{held_out['pdms']:.3f}" == pdms[0 if "own weights are kept" in promised else 1]

    result = json.loads(drivor("compare", before, after, "--json").out)
    assert (result["frames"], result["blocks"]) == (60, 3)
    assert result["figures"]["ade"]["b"] == pytest.approx(figures(after)["planner"]["ade"])
    assert "+0.000 to +0.000" in drivor("compare", before, before).out


def test_intervals_cover_the_truth_although_frames_are_correlated():
    random, times = np.random.default_rng(0), np.arange(3000) / 10
    blocks, covered = blocks_of(np.zeros(3000), times), 0
    for _ in range(200):
        values = np.convolve(random.normal(size=3039), np.ones(40), "valid")  # 4 s of memory
        mean, margin = mean_and_margin(values, blocks)
        covered += abs(mean) < margin
    assert covered >= 180  # frames taken as independent would cover about a quarter

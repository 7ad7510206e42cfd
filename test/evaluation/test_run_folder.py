"""A folder's figures belong to its inputs, and its warnings are the node's."""

import json
import shutil

import numpy as np
import pytest

from drivor_ros.bags.types import bag_type
from drivor_ros.core.run_folder import lock_folder
from drivor_ros.core.stamps import SECOND
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.records import FIRST_CANDIDATE
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.sim.town import generated_town
from drivor_ros.world.maps.writing import to_geojson
from support.drives import altered

DEMO = "--checkpoint", "demo"
pytestmark = pytest.mark.usefixtures("quick")


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def write_map(path, seed):
    path.write_text(to_geojson(generated_town(seed).road_map))
    return path


def test_other_bags_or_another_map_are_refused(drivor, sim_bags, tmp_path):
    words = "--out", tmp_path / "out", "--map", write_map(tmp_path / "map.json", 300_000), *DEMO
    assert drivor("eval", *sim_bags[:2], *words).code == 0
    assert "other bags (seed_300002)" in drivor("eval", *sim_bags, *words).err
    assert "other bags (seed_300001)" in drivor("eval", sim_bags[0], *words).err
    assert drivor("eval", *sim_bags[:2], *words).code == 0
    write_map(tmp_path / "map.json", 1)
    assert "other files (map.file)" in drivor("eval", *sim_bags[:2], *words).err


@pytest.mark.parametrize("command", ["eval", "train"])
def test_a_second_run_into_one_folder_is_refused(drivor, sim_bags, tmp_path, command):
    with lock_folder(tmp_path):
        assert (
            "another run is writing" in drivor(command, sim_bags[0], "--out", tmp_path, *DEMO).err
        )
    assert not list(tmp_path.iterdir())


def test_agents_are_compared_on_the_same_frames(drivor, sim_bags, tmp_path):
    def without_cameras(role, message, now):
        return message if role in ("odometry", "objects", "map") else None

    blind = altered(sim_bags[1], tmp_path / "blind", without_cameras)
    drivor("eval", sim_bags[0], blind, "--out", tmp_path / "out", *DEMO)
    summary = summary_of(tmp_path / "out")
    assert summary["bags"]["blind"]["constant_velocity"]["ade"] > 0
    for agent in "planner", "constant_velocity", "driver", "frames_with":
        assert summary[agent] == summary["bags"][sim_bags[0].name][agent]
    assert "count only in their own bags' figures" in str(summary["notes"])


def command(text):
    return [("command", bag_type("std_msgs/msg/String")(data=text), 1000 * SECOND)]


def no_route(role, message, now):
    return None if role == "route" else message


def empty_route(role, message, now):
    return bag_type("nav_msgs/msg/Path")() if role == "route" else message


def objects_at_1_hz(role, message, now):
    return None if role == "objects" and now % SECOND else message


@pytest.mark.parametrize(
    ("change", "extra", "title", "count"),
    [
        (no_route, command("turn_left"), "Command refused", 11),
        (no_route, command("left"), "Command expired", 9),
        (empty_route, [], "No route or command", 20),
        (objects_at_1_hz, [], "Objects missing", 20),
    ],
)
def test_the_nodes_warnings_reach_the_summary(
    drivor, sim_bags, tmp_path, change, extra, title, count
):
    bag = altered(sim_bags[0], tmp_path / "bag", change, extra)
    result = drivor("eval", bag, "--out", tmp_path / "out", *DEMO)
    assert summary_of(tmp_path / "out")["warnings"][title] == count
    assert f"{count} of 20 frames: {title}" in result.out


@pytest.mark.parametrize("seed", [300_000, 1])
def test_another_towns_map_is_named(drivor, sim_bags, tmp_path, seed):
    words = "--map", write_map(tmp_path / "map.json", seed), "--out", tmp_path / "out", *DEMO
    assert ("The drive leaves the map" in drivor("eval", sim_bags[0], *words).out) == (seed == 1)


@pytest.mark.parametrize("name", ["000000000.npy", "state.json"])
def test_a_cut_off_output_is_named(drivor, sim_bags, tmp_path, name):
    words = "eval", sim_bags[0], "--out", tmp_path, *DEMO
    drivor(*words)
    file = tmp_path / "outputs" / sim_bags[0].name / name
    for size in file.stat().st_size // 2, 0:
        file.write_bytes(file.read_bytes()[:size])
        for again in words, ("tune", tmp_path), ("compare", tmp_path, tmp_path):
            assert f"{file} is cut off or damaged" in drivor(*again).err
    shutil.rmtree(file.parent)
    assert drivor(*words).code == 0


def test_tune_keeps_the_runs_weights_when_the_held_out_drive_gets_worse(drivor, sim_bags, tmp_path):
    bags = shutil.copytree(sim_bags[0].parent, tmp_path / "bags")
    drivor("eval", bags, "--out", tmp_path / "run", *DEMO, "--style", "cautious")
    shutil.rmtree(bags)  # so that only the saved scores can judge
    # Candidate 0 is the cautious choice and 1 the brisk one, which crashes only on the second bag.
    for number, outputs in enumerate(Run(tmp_path / "run").bags):
        [piece] = outputs.pieces()
        piece["own"][:], piece["own"][:, :2] = False, True
        piece["logits"][:, :2] = [[4, 4, 4, 4, 0, 4], [4, 4, 4, 0, 4, 4]]
        piece["truth"][:, FIRST_CANDIDATE] = [1, 1, 1, 1, 0.5, 1]
        piece["truth"][:, FIRST_CANDIDATE + 1] = [number != 1, 1, 1, 1, 1, 1]
        np.save(outputs.folder / "000000000.npy", piece)
    result = drivor("tune", tmp_path / "run", "--out", tmp_path / "tuned.yaml")
    assert "the network alone goes from" in result.out
    assert "the run's own weights are kept" in result.out
    assert load_settings(tmp_path / "tuned.yaml") == Run(tmp_path / "run").settings

"""The order of the sources of settings, and the sections of a file."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from drivor_ros.core.files import sha256_of
from drivor_ros.errors import SettingsError
from drivor_ros.network.catalogue import DEMO_PATH, RELEASES
from drivor_ros.network.info import read_info
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.settings.styles import STYLES
from support import ROOT


@pytest.fixture
def config(tmp_path):
    def write(sections):
        nested = {pattern: {"ros__parameters": values} for pattern, values in sections.items()}
        (tmp_path / "a.yaml").write_text(json.dumps(nested))
        return tmp_path / "a.yaml"

    return write


def test_a_later_style_replaces_earlier_weights_and_a_later_weight_amends_a_style(config):
    tuned = {"style": "custom", "weights.ttc": 9, "weights.collision": 2}
    settings = load_settings(config({"/**": tuned}), style="cautious")
    assert (settings.style, settings.weights.values()) == ("cautious", STYLES["cautious"])
    assert load_settings(config({"/**": tuned, "drivor": {"style": "cautious"}})) == settings
    amended = load_settings(config({"/**": {"style": "cautious"}, "drivor": tuned}))
    assert (amended.style, amended.weights.values()) == ("custom", (2, 3, 2, 9, 1, 6))


def test_sections_are_for_their_own_nodes(config, caplog):
    def age(sections, node=None):
        values = {pattern: {"max_plan_age": value} for pattern, value in sections.items()}
        return load_settings(config(values), node).max_plan_age

    assert age({"/**": 1, "drivor": 2}) == 2
    assert age({"/**": 1, "/car/drivor": 2}) == 2  # the only planner that it describes
    assert not caplog.text
    assert age({"/**": 1, "/truck/**": 2}) == 1
    assert "'/truck/**' does not apply to the node /drivor" in caplog.text
    assert age({"/**": 1, "/truck/**": 2}, "/truck/drivor") == 2
    assert [age({"/a/drivor": 1, "/b/drivor": 2}, f"/{n}/drivor") for n in "ab"] == [1, 2]
    with pytest.raises(SettingsError, match="/a/drivor and /b/drivor; choose one with --node"):
        age({"/a/drivor": 1, "/b/drivor": 2})
    with pytest.raises(SettingsError, match="'drivor_node' does not apply"):
        age({"/**": 1, "drivor_node": 2})
    with pytest.raises(SettingsError, match="'drivor' does not apply to the node /car/drivor"):
        age({"/**": 1, "drivor": 2}, "/car/drivor")


def test_another_nodes_section_is_left_alone(config, caplog):
    sections = {"/**": {"max_plan_age": 1}, "controller": {"vehicle.wheelbase": 2, "gain": 3}}
    assert load_settings(config(sections)).vehicle.wheelbase != 2
    assert not caplog.text


def test_a_checkpoints_defaults_come_before_the_file(config):
    shipped = ROOT / "config/drivor.yaml"
    assert load_settings(shipped, checkpoint="nav2").style == "navsim_v2"
    assert load_settings(shipped, checkpoint="demo").steadiness == 1
    assert load_settings(config({"/**": {"style": "cautious"}}), checkpoint="nav2").style == (
        "cautious"
    )
    amended = load_settings(config({"/**": {"checkpoint": "nav2", "weights.comfort": 9}}))
    assert amended.weights.values() == (*STYLES["navsim_v2"][:5], 9)


def test_the_demo_stays_the_demo_when_copied_converted_or_fine_tuned(drivor, sim_bags, tmp_path):
    shutil.copy(DEMO_PATH, tmp_path / "copied")
    drivor("weights", "convert", "demo", tmp_path / "converted")
    words = "--checkpoint", tmp_path / "converted", "--epochs", 0.1, "--out", tmp_path / "tuned"
    assert "leaves out the guard" in drivor("train", sim_bags[0], *words).out
    for name in "copied", "converted", "tuned":
        assert read_info(tmp_path / name).simulator_only
        assert load_settings(checkpoint=str(tmp_path / name)).steadiness == 1


def test_a_release_is_known_under_any_name(seeded, drivor, tmp_path, monkeypatch):
    assert load_settings(checkpoint=str(seeded)).style == "balanced"
    monkeypatch.setitem(RELEASES, "nav2", replace(RELEASES["nav2"], sha256=sha256_of(seeded)))
    drivor("weights", "convert", seeded, tmp_path / "converted")
    for path in seeded, tmp_path / "converted":
        assert load_settings(checkpoint=str(path)).style == "navsim_v2"


def test_converting_can_set_defaults_but_only_of_the_choice(drivor, tiny, tmp_path):
    words = "weights", "convert", tiny, tmp_path / "a", "--default"
    assert "not guard.max_speed" in drivor(*words, "guard.max_speed=9").err
    assert "steadiness cannot be 'much'" in drivor(*words, "steadiness=much").err
    drivor(*words, "steadiness=2", "--default", "style=cautious", "--simulator-only")
    info = read_info(tmp_path / "a")
    assert (info.defaults, info.simulator_only) == ({"steadiness": 2, "style": "cautious"}, True)


def test_settings_and_the_pipeline_need_no_torch():
    script = (
        "import sys, drivor_ros.pipeline.pipeline, drivor_ros.pipeline.configuration as c;"
        "assert c.load_settings(checkpoint='demo').steadiness and 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

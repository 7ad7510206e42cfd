import runpy
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drivor_ros.core.observation import CAMERAS
from drivor_ros.errors import SettingsError
from drivor_ros.inputs.channels import channels
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.settings.file import write_config
from drivor_ros.settings.schema import Settings
from support import ROOT

CLEAN = "/**:\n  ros__parameters:\n    max_plan_age: 2.0\n    weights:\n      ttc: 4.0\n"
EXPECTED = Settings().updated({"max_plan_age": 2.0, "weights.ttc": 4.0})


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "my café.yaml").write_bytes(text.encode(encoding))
    return load_settings(tmp_path / "my café.yaml")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace(".0", ""),
        CLEAN.replace("2.0", "2e0").replace("4.0", '"4"'),
        CLEAN.replace("weights:\n      ttc", "weights.ttc"),
        CLEAN.replace("/**", "drivor"),
        CLEAN.replace("/**", "/car/drivor"),
        CLEAN + "    use_sim_time: true\n    guard:\n    # max_speed: 3\n",
        CLEAN + "other_node:\n  ros__parameters:\n    gain: [1, 2]\n",
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    assert load(tmp_path, text) == EXPECTED


def test_utf_16_and_the_home_folder(tmp_path, monkeypatch):
    assert load(tmp_path, CLEAN, "utf-16") == EXPECTED
    monkeypatch.setenv("HOME", str(tmp_path))
    assert load_settings("~/my café.yaml") == EXPECTED


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (CLEAN.replace("ttc", "tcc"), "did you mean weights.ttc"),
        (CLEAN.replace("4.0", "-1"), "weights.ttc cannot be -1"),
        (CLEAN.replace("4.0", ".nan"), "finite"),
        (CLEAN.replace("4.0", "4,5"), "'4,5'"),
        (CLEAN.replace("4.0", ""), "weights.ttc cannot be None"),
        (CLEAN.replace("4.0", "0") + "      progress: 0\n      comfort: 0\n", "cannot all be 0"),
        (CLEAN + "      ttc: 3\n", "duplicate key"),
        (CLEAN + "    weights.ttc: 3\n", "twice"),
        (CLEAN + "    config_version: 2\n", "upgrade"),
        (CLEAN + "    cameras.left.rpy_degrees: 0 55\n", "three numbers"),
        (CLEAN + "    default_command: lft\n", "left, straight"),
        (CLEAN.replace("  ", "\t"), "line 2"),
        (CLEAN.replace("ros__", "ros_"), "ros__parameters"),
        (CLEAN.replace("/**", "planner"), "'planner' does not apply"),
        ("", "no parameters for"),
        ("a: &a {b: *a, c: *a, d: *a, e: *a}", "entries"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, reason):
    with pytest.raises(SettingsError, match=reason):
        load(tmp_path, text)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.text(" \n:-{}[]&*!?|,'\"#a1.", max_size=5))
def test_any_typing_slip_is_read_or_refused(tmp_path, place, slip):
    with suppress(SettingsError):
        assert load(tmp_path, CLEAN[:place] + slip + CLEAN[place:]).checkpoint == "nav1"


def test_a_weight_overrides_the_style_and_makes_it_custom():
    mixed = Settings().updated({"style": "navsim_v2", "weights.comfort": 9})
    assert (mixed.style, mixed.weights.values()) == ("custom", (10, 13, 6, 14, 15, 9))
    assert mixed.updated({"style": "balanced"}) == Settings()


def test_a_written_config_reads_back(tmp_path):
    write_config(tmp_path / "a.yaml", EXPECTED.flat(), "two\nlines")
    assert load_settings(tmp_path / "a.yaml") == EXPECTED


def test_two_cameras_cannot_share_a_topic():
    with pytest.raises(SettingsError, match="front and left share"):
        channels(Settings().updated({"cameras.left.topic": "/camera/front/image"}), CAMERAS)


def test_the_shipped_configs_load():
    assert load_settings(ROOT / "config/drivor.yaml") == Settings()
    assert load_settings(ROOT / "config/drivor.yaml", style="navsim_v2").style == "navsim_v2"
    front = load_settings(ROOT / "config/nuscenes.yaml").cameras.front
    assert (front.calibration_topic, front.rectified) == ("/CAM_FRONT/camera_info", True)
    assert load_settings(ROOT / "config/autoware.yaml").acceleration.topic == ""


def test_generated_files_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["generated"]().items():
        assert (ROOT / name).read_text() == text, "run `make docs`"

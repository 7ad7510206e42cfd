"""`drivor navsim`, on made-up logs."""

import pickle
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

from drivor_ros.navsim.split import Folders, questions_of, read_split
from drivor_ros.planner import Planner
from support.navsim_logs import FILTERS, write_data, write_split


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("navsim"))


@pytest.fixture
def submit(drivor, data, tiny, tmp_path):
    def run(split, root=data, out="out"):
        network = "--checkpoint", tiny, "--precision", "fp32"
        return drivor(
            "navsim", split, "--data", root, "--out", tmp_path / out, *network, "--team", "A"
        )

    return run


@pytest.mark.parametrize("name", FILTERS)
def test_a_split_has_the_frames_that_the_devkit_picks(data, tmp_path, name):
    scene_filter, tokens = FILTERS[name]
    split = read_split(write_split(tmp_path, "hard", **scene_filter))
    folders = Folders(data / "navsim_logs/test", data / "sensor_blobs/test", data / "hard")
    assert [question.token for question in questions_of(split.filter, folders)] == tokens.split()


def test_both_stages_hold_the_highest_total(submit, data, tiny, tmp_path, monkeypatch):
    result = submit(write_split(tmp_path, "hard", **FILTERS["two stages"][0]))
    assert "Stage 2: 2 of the split's 4 frames" in result.out, result.err
    for name in "navsim", "navsim.common", "navsim.common.dataclasses":
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(Trajectory=lambda poses: poses))
    submission = pickle.loads((tmp_path / "out/submission.pkl").read_bytes())
    [first], [second] = (submission[f"{n}_stage_predictions"] for n in ("first", "second"))
    assert (list(first), list(second), submission["team_name"]) == (
        ["a03", "a04"],
        ["s1", "s5"],
        "A",
    )
    assert submission["predictions"][0] is first

    frame = pickle.loads((data / "navsim_logs/test/a.pkl").read_bytes())[4]
    keys = {"front": "CAM_F0", "back": "CAM_B0", "left": "CAM_L0", "right": "CAM_R0"}
    blobs = data / "sensor_blobs/test/a04"
    images = {name: np.array(PIL.Image.open(blobs / f"{key}.jpg")) for name, key in keys.items()}
    motion = frame["ego_dynamic_state"]
    plan = Planner.load(tiny, style="navsim_v2", precision="fp32").plan(
        images, motion[:2], motion[2:], "left"
    )
    assert first["a04"].dtype == np.float32
    np.testing.assert_allclose(first["a04"], plan.candidates[plan.totals.argmax()], atol=1e-5)


def test_it_resumes_and_refuses_another_split(submit, tmp_path, monkeypatch):
    monkeypatch.setattr("drivor_ros.navsim.run._PIECE", 3)
    split = write_split(tmp_path, "easy", log_names=["a"])
    assert "in the style navsim_v1" in submit(split).out
    whole, kept = (
        (tmp_path / "out/submission.pkl").read_bytes(),
        tmp_path / "out/planned/000000000.json",
    )
    written = kept.stat().st_mtime_ns
    (tmp_path / "out/planned/000000003.json").unlink()
    assert submit(split).code == 0
    assert ((tmp_path / "out/submission.pkl").read_bytes(), kept.stat().st_mtime_ns) == (
        whole,
        written,
    )
    assert "other frames" in submit(write_split(tmp_path, "other", log_names=["b"])).err


def test_bad_input_is_named_before_the_network_runs(submit, data, tmp_path):
    split, copy = write_split(tmp_path, "easy"), shutil.copytree(data, tmp_path / "data")
    assert "is no split" in submit(tmp_path / "scene_filter/easy.yaml").err
    assert "frame_interval" in submit(write_split(tmp_path, "zero", frame_interval=0)).err
    assert "no frame of none" in submit(write_split(tmp_path, "none", tokens=["x"])).err
    assert "holds no .pkl file" in submit(split, tmp_path).err
    (copy / "sensor_blobs/test/b04/CAM_L0.jpg").unlink()
    assert "1 of the split's 32 images are missing" in submit(split, copy).err
    (copy / "navsim_logs/test/b.pkl").write_bytes(b"\x80\x04 cut")
    assert f"cannot read {copy}/navsim_logs/test/b.pkl" in submit(split, copy).err
    assert not (tmp_path / "out").exists()

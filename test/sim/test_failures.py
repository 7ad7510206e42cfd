"""`sim drive` as a way to study failures, and as a regression test."""

import json

import av
import pytest

from drivor_ros.bags.reader import Bag
from drivor_ros.sim import campaign
from drivor_ros.sim.episodes import run_episode

CRASH = "sim", "drive", "--driver", "blind", "--seeds", 450_071, "--density", 4, "--seconds", 5


def test_a_failure_is_named_and_kept_as_it_happened(drivor, tmp_path):
    words = *CRASH, "--camera-only", "--out", tmp_path, "--require", "collision<1"
    result = drivor(*words)
    [episode] = json.loads((tmp_path / "summary.json").read_text())["by_seed"]
    assert f"seed 450071: {episode['failure']}" in result.out
    assert episode["failure"].startswith("collision with car ")
    assert (result.code, "collision<1 is not met: it is 1" in result.err) == (3, True)

    kept, seconds = tmp_path / "failures/seed_450071", float(episode["failure"].split()[5])
    with av.open(kept / "drive.mp4") as video:
        assert video.streams.video[0].codec_context.name == "h264"
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert len(frames) == pytest.approx(10 * seconds + 21, abs=1)
    assert frames[-1][-2, 300, 0] > 200 > frames[0][-2, 300, 0]  # the red border
    with Bag(kept / "bag") as driven, Bag(kept / "evaluation/plans") as evaluated:
        first, again = (
            [m.content.poses for m in bag.messages(["/drivor/path"]) if m.content.poses]
            for bag in (driven, evaluated)
        )
    assert first == again
    assert json.loads((kept / "evaluation/summary.json").read_text())["planner"]["collision"] < 1
    assert drivor(*words).out == result.out
    assert "other settings (objects.topic)" in drivor(*CRASH, "--out", tmp_path).err


def test_the_rules_avoid_that_crash_even_with_a_delay_and_a_noisy_tracker(drivor):
    rough = "--delay", 0.2, "--noise", 0.3, "--dropouts", 0.1, "--require", "collision<1", "--json"
    clean, noisy = drivor(*CRASH, *rough[-3:]), drivor(*CRASH, *rough)
    assert (clean.code, noisy.code) == (0, 0)
    assert json.loads(clean.out)["mean_speed"] != json.loads(noisy.out)["mean_speed"]


def test_an_interrupted_run_keeps_its_finished_episodes_and_resumes(drivor, tmp_path, monkeypatch):
    driven = []

    def interrupted_once(seed, *rest):
        driven.append(seed)
        if driven == [0, 1, 2]:
            raise KeyboardInterrupt
        return run_episode(seed, *rest)

    monkeypatch.setattr(campaign, "run_episode", interrupted_once)
    words = (
        "sim",
        "drive",
        "--driver",
        "expert",
        "--seeds",
        "0:4",
        "--seconds",
        2,
        "--out",
        tmp_path,
    )
    assert "of 2 episodes succeed" in drivor(*words).out
    assert "of 4 episodes succeed" in drivor(*words).out
    assert driven == [0, 1, 2, 2, 3]

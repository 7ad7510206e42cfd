"""The choices on two recorded drives, so that no change to them goes unnoticed.

After a change that is meant to move them, run this file with DRIVOR_RECORD_CHOICES=1.
"""

import csv
import json
import os

import pytest

from drivor_ros.settings.file import write_config
from drivor_ros.sim.record import record_drive
from drivor_ros.sim.trial import Trial
from support import ROOT

RECORDED = ROOT / "test/stored/choices.json"
VARIANTS = {
    "highest total": {"steadiness": 0, "lane_keeping": 0},
    "steadiness": {},
    "search": {"search": True, "style": "assertive"},
}


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drives")
    for seed in (310_000, 310_001):
        record_drive(seed, Trial(seconds=6, density=2), folder, rate=10)
    return folder


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_choices_are_the_recorded_ones(drivor, drives, tmp_path, variant, quick):
    write_config(tmp_path / "a.yaml", {"checkpoint": "demo", **VARIANTS[variant]}, "")
    drivor("eval", drives, "--config", tmp_path / "a.yaml", "--out", tmp_path / "run")
    with (tmp_path / "run/frames.csv").open() as file:
        choices = [f"{row['selected']}:{row['selected_by']}" for row in csv.DictReader(file)]
    recorded = json.loads(RECORDED.read_text())
    if os.environ.get("DRIVOR_RECORD_CHOICES"):
        recorded[variant] = ", ".join(choices)
        RECORDED.write_text(json.dumps(recorded, indent=1) + "\n")
    assert len(choices) == 120
    assert choices == recorded[variant].split(", ")

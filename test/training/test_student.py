"""`drivor train --image-size`."""

import re

import pytest
import torch

from drivor_ros.errors import SettingsError
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.planner import Planner
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.starts import starting_point
from support.drives import IMAGES, Motion, drive, save_bag


def test_a_student_learns_from_cameras_and_odometry_and_says_how_well(
    drivor, tiny, tmp_path, caplog
):
    bags = [save_bag(tmp_path / f"bag{k}", drive(Motion(4 + k), frames=70)) for k in range(2)]
    words = "train", "--checkpoint", tiny, "--image-size", "56x28", "--precision", "fp32"
    words += "--rate", 5, "--epochs", 6, "--learning-rate", 0.01
    assert drivor(*words, *bags, "--out", tmp_path / "student").code == 0
    untaught, taught = re.search(r"relative error +(\S+)% +(\S+)%", caplog.text).groups()
    assert float(taught) < float(untaught) / 2

    student, teacher = load_checkpoint(tmp_path / "student"), load_checkpoint(tiny)
    assert student.info.image_size == (56, 28)
    decoders = (each.network.decoder.state_dict() for each in (student, teacher))
    torch.testing.assert_close(*decoders, rtol=0, atol=0)
    plan = Planner.load(tmp_path / "student", precision="fp32").plan(IMAGES, (5, 0))
    assert plan.candidates.shape == (64, 8, 3)
    assert "held-out drives" in drivor(*words, bags[0], "--out", tmp_path / "alone").err


@pytest.mark.parametrize("size", ["56x28", " 56 X 28", "56\N{MULTIPLICATION SIGN}28"])
def test_the_size_may_be_typed_in_several_ways(tiny, size):
    assert starting_point(Recipe(start=str(tiny), image_size=size), {}).info.image_size == (56, 28)


@pytest.mark.parametrize("size", ["57x28", "112x56", "224x28", "0x28", "56", "half"])
def test_a_size_that_makes_no_student_is_refused(tiny, size):
    with pytest.raises(SettingsError, match=r"multiples of 14 and smaller than .* 112x56"):
        starting_point(Recipe(start=str(tiny), image_size=size), {})


def test_a_student_needs_a_teacher():
    with pytest.raises(SettingsError, match="needs a checkpoint"):
        starting_point(Recipe(start="scratch", image_size="80x32"), {})

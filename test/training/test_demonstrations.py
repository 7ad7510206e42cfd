"""Learning from teachers, and from varied candidates."""

import numpy as np
import pytest
import torch

from drivor_ros.bags.finding import BagLocation
from drivor_ros.bags.reader import Bag
from drivor_ros.errors import BagError
from drivor_ros.settings.schema import Settings
from drivor_ros.training.augment import with_variants
from drivor_ros.training.batches import Batch
from drivor_ros.training.demonstrations import read_demonstrations
from drivor_ros.training.learner import Learner
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.samples import Drive, SampleCache
from drivor_ros.training.starts import starting_point
from support.drives import drive, save_bag
from support.networks import arc


def test_each_candidate_is_pulled_towards_its_own_teacher(sim_bags, tiny):
    plain = {"grid_mask": 0, "dropout": 0, "stochastic_depth": 0}
    recipe, settings = Recipe(start=str(tiny), demonstrations=True, **plain), Settings()
    start = starting_point(recipe, {})
    samples = Drive(SampleCache(settings, start.info, 2, True).file_of(BagLocation(sim_bags[0])))
    batch = Batch([samples[0], samples[3]])
    learner = Learner(start.network, recipe, settings, (None, None), hold_unlabelled=False)
    losses, found = learner.compute_losses(batch)
    errors = np.abs(found["candidates"] - batch.demonstrations).sum(axis=-1)
    assert losses["trajectory"].item() == pytest.approx(errors.mean(), rel=1e-5)


def test_the_experts_own_demonstration_is_near_to_what_it_then_drove(sim_bags, tiny):
    info = starting_point(Recipe(start=str(tiny)), {}).info
    sample = Drive(SampleCache(Settings(), info, 2, True).file_of(BagLocation(sim_bags[0])))[2]
    middling = sample.demonstrations[len(sample.demonstrations) // 2]
    np.testing.assert_allclose(middling[:2], sample.future[:2], atol=0.6)


def test_teachers_are_spread_over_any_number_of_candidates(sim_bags):
    with Bag(sim_bags[0]) as bag:
        few, all_64, many = (read_demonstrations(bag, count) for count in (4, 64, 128))
    for stamp, paths in all_64.items():
        np.testing.assert_array_equal(few[stamp], paths[::16])
        np.testing.assert_array_equal(many[stamp][1::2], paths)


def test_a_bag_without_them_is_named(tmp_path):
    with Bag(save_bag(tmp_path / "bag", drive())) as bag, pytest.raises(BagError, match="has 0"):
        read_demonstrations(bag, 4)


def test_variants_are_slower_and_faster_and_never_reverse():
    torch.manual_seed(0)
    candidates = np.tile(np.array([arc(5), arc(0)], np.float32)[:, None], (1, 400, 1, 1))
    variants = with_variants(candidates, 0.5)
    assert (variants == candidates).all(axis=(2, 3))[0].mean() == pytest.approx(0.5, abs=0.1)
    assert (np.diff(variants[..., 0], prepend=0) >= -1e-5).all()
    moving, resting = variants[:, :, -1, 0]
    assert (moving.min() < 8, moving.max() > 32, resting.max() > 12) == (True, True, True)
    assert 0.1 < (np.abs(variants[0, :, -1, 1]) > 0.1).mean() < 0.3

import json
import shutil
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pytest
import torch
from lightning import Callback

from drivor_ros.bags.finding import BagLocation
from drivor_ros.bags.types import bag_type
from drivor_ros.core import files
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.errors import BagError
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.info import read_info
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import default_rig
from drivor_ros.training import losses
from drivor_ros.training.augment import grid_mask
from drivor_ros.training.bag_samples import BagSamples
from drivor_ros.training.batches import Batch
from drivor_ros.training.conditioning import condition, merge_conditioning
from drivor_ros.training.inputs import InputMaker
from drivor_ros.training.learner import Learner
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.rig import training_rig
from drivor_ros.training.run import Machines, train
from drivor_ros.training.samples import SampleFile
from drivor_ros.training.starts import starting_point
from support import ROOT
from support.drives import Motion, drive, save_bag
from support.networks import TINY, arc, tiny_network

SETTINGS = Settings().updated({"device": "cpu", "precision": "fp32"})
PLAIN = {"grid_mask": 0, "dropout": 0, "stochastic_depth": 0}


def losses_on(bag, checkpoint):
    recipe = Recipe(start=str(checkpoint), **PLAIN)
    start = starting_point(recipe, {})
    samples = SampleFile(BagSamples(SETTINGS, InputMaker(start.info), 2).file_of(BagLocation(bag)))
    learner = Learner(start.network, recipe, SETTINGS, (None, None), hold_unlabelled=True)
    return learner, Batch([samples[0], samples[1]])


def test_the_scorers_loss_reaches_the_encoder_and_not_the_trajectory_decoder(sim_bags, tiny):
    learner, batch = losses_on(sim_bags[0], tiny)
    learner.compute_losses(batch)[0]["scorer"].backward()
    reached = {name for name, p in learner.network.named_parameters() if p.grad is not None}
    assert "encoder.vit.blocks.0.attn.qkv.linear_a_q.weight" in reached
    assert not [name for name in reached if "trajectory" in name or "queries" in name]


def test_only_the_winner_gets_regression_gradient():
    candidates = torch.tensor(np.array([[arc(3), arc(5.2), arc(8)]]), requires_grad=True)
    loss = losses.winner_takes_all(candidates, torch.tensor(arc(5))[None])
    loss.backward()
    assert loss.item() == pytest.approx(0.2 * 2.25)
    assert candidates.grad.abs().sum(dim=(0, 2, 3)).bool().tolist() == [False, True, False]


def test_heads_without_labels_are_held_to_the_start(tmp_path, tiny):
    learner, batch = losses_on(save_bag(tmp_path / "bag", drive(frames=50)), tiny)
    heads = learner.network.decoder.score_heads
    with torch.no_grad():
        heads["ttc"][-1].bias += 1
    learner.compute_losses(batch)[0]["scorer"].backward()
    pull = {name: head[-1].bias.grad.item() for name, head in heads.items()}
    assert pull["collision"] == pytest.approx(0, abs=1e-5)
    assert pull["ttc"] > 0.1  # back to where it was
    assert abs(pull["comfort"]) > 0.1  # which odometry alone labels


def test_half_scores_count_as_zero_for_collision_and_direction():
    logits = torch.zeros(1, 1, 6, requires_grad=True)
    losses.scorer_loss(logits, torch.full((1, 1, 6), 0.5), None).backward()
    assert logits.grad.flatten().tolist() == [0.5, 0, 0.5, 0, 0, 0]


def test_the_longer_target_reaches_five_seconds_in_four():
    futures = np.arange(1, 11)[None, :, None] * np.array([[[1.0, 0, 0]], [[1, 0, 0]]])
    futures[1, -1] = np.nan
    np.testing.assert_allclose(
        losses.longer_target(futures)[:, [0, -1], 0], [[1 + 2 / 36, 10], [1, 8]]
    )


def test_grid_mask_hides_about_a_quarter():
    torch.manual_seed(0)
    shares = [
        grid_mask(torch.zeros(200, 300, 3, dtype=torch.uint8)).bool().float().mean()
        for _ in range(50)
    ]
    assert np.mean(shares) == pytest.approx(0.25, abs=0.03)


def test_conditioning_and_merging_it_keep_a_trained_function():
    decoder, random = tiny_network().decoder, np.random.default_rng(0)
    names = list(decoder.state_dict())
    inputs = torch.randn(1, 16, 32), torch.randn(1, 11)
    before = decoder(*inputs)
    condition(decoder, random.normal(size=(50, 11)), random.normal(size=(50, 8, 3)), trained=True)
    torch.testing.assert_close(decoder(*inputs), before, atol=1e-4, rtol=1e-4)
    merge_conditioning(decoder)
    torch.testing.assert_close(decoder(*inputs), before, atol=1e-4, rtol=1e-4)
    assert list(decoder.state_dict()) == names


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_resumed_run_matches_an_unbroken_one_and_frozen_weights_stay(
    sim_bags, tiny, tmp_path, optimiser
):
    class Kill(Callback):
        def on_train_batch_start(self, trainer, *_):
            if trainer.global_step == 7:
                raise SystemExit

    recipe = Recipe(
        start=str(tiny), epochs=3, acceleration_noise=1, longer_target=True, optimiser=optimiser
    )
    figures = train(sim_bags, tmp_path / "whole", recipe, SETTINGS, Machines(), {})
    dying = Machines(save_every=timedelta(microseconds=1), callbacks=[Kill()])
    with pytest.raises(SystemExit):
        train(sim_bags, tmp_path / "broken", recipe, SETTINGS, dying, {})
    assert 0 < torch.load(tmp_path / "broken/state.ckpt")["global_step"] <= 7
    train(sim_bags, tmp_path / "broken", recipe, SETTINGS, Machines(), {})
    whole, resumed = (
        load_checkpoint(tmp_path / name / "model.safetensors") for name in ("whole", "broken")
    )
    torch.testing.assert_close(
        resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0
    )

    for name, before in load_checkpoint(tiny).network.state_dict().items():
        frozen = name.startswith("encoder.vit.") and ".linear_" not in name
        assert torch.equal(before, whole.network.state_dict()[name]) == frozen, name
    assert whole.info.rig["left"].position == default_rig()["left"].position
    assert {"validation/ade", "validation/pdms"} <= figures.keys()
    assert list((tmp_path / "whole/curves").glob("events.*"))


def test_cameras_are_warped_to_the_starts_views_where_they_cover_them(sim_bags, tiny):
    start, own = read_info(tiny), default_rig()["left"]
    start.rig["back"] = start.rig["front"]
    warped, plain = (
        training_rig(BagLocation(sim_bags[0]), SETTINGS, start, warp=w) for w in (True, False)
    )
    assert (warped["left"].lens, warped["left"].position) == (start.rig["left"].lens, own.position)
    assert (plain["left"].lens, warped["back"]) == (own.lens, plain["back"])


def test_a_cut_off_or_outdated_sample_cache_is_rebuilt(sim_bags, tiny, monkeypatch):
    cache, bag = BagSamples(SETTINGS, InputMaker(read_info(tiny)), 2), BagLocation(sim_bags[0])
    file = cache.file_of(bag)
    count, data = len(SampleFile(file)), file.read_bytes()
    for size in 0, 5, len(data) // 2, len(data) - 1:
        file.write_bytes(data[:size])
        assert len(SampleFile(cache.file_of(bag))) == count
    monkeypatch.setattr("drivor_ros.training.samples.source_digest", lambda _: "other code")
    assert cache.file_of(bag) != file


def test_the_source_digest_covers_resizing_and_geometry(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "drivor_ros", tmp_path / "drivor_ros")
    monkeypatch.setattr(files, "_PACKAGE", package)
    digests = {files.source_digest.__wrapped__(".")}
    for name in "network/backends/resize.py", "core/geometry.py":
        (package / name).write_text("changed")
        digests.add(files.source_digest.__wrapped__("."))
    assert len(digests) == 3


def test_a_new_scorer_is_not_trained_without_labels(tmp_path):
    bag = save_bag(tmp_path / "bag", drive(frames=50))
    with pytest.raises(BagError, match="objects and a map"):
        train([bag], tmp_path / "out", Recipe(start="scratch"), SETTINGS, Machines(), {})
    train([bag], tmp_path / "out", Recipe(start="demo", epochs=1), SETTINGS, Machines(), {})


@pytest.mark.slow
def test_two_processes_train_from_scratch(sim_bags, tmp_path):
    words = [
        "train",
        sim_bags[0].parent,
        "--out",
        tmp_path,
        "--checkpoint",
        "scratch",
        "--epochs",
        "2",
    ]
    words += [
        "--architecture",
        json.dumps(TINY | {"patch_size": 14}),
        "--batch-size",
        "4",
        "--optimiser",
        "muon",
        "--device",
        "cpu",
        "--devices",
        "2",
    ]
    result = subprocess.run(
        [sys.executable, "-m", "drivor_ros", *words], capture_output=True, text=True, timeout=200
    )
    assert result.returncode == 0, result.stderr
    assert "4/4" in result.stdout  # 2 x 16 samples, in batches of 2 x 4
    assert result.stdout.count("Wrote") == 1
    assert load_checkpoint(tmp_path / "model.safetensors").network.architecture.image_size == (
        112,
        56,
    )


def test_the_dinov2_start_has_that_backbone(standin):
    ours = starting_point(Recipe(start="dinov2"), {}).network.encoder.vit
    theirs = load_checkpoint(standin).network.encoder.vit.state_dict()
    for name, weight in ours.named_parameters():
        assert weight.requires_grad == (".linear_" in name)
        assert weight.requires_grad or torch.equal(weight, theirs[name])


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_fine_tuning_the_full_size_network_lowers_the_loss(shared, standin, tmp_path, drivor):
    folder = shared / "data/nuplan_clips/street/00"

    def jpeg(name, t):
        return sensors.jpeg_image(
            bag_type, nanoseconds(t), name, (folder / f"{name}.jpg").read_bytes()
        )

    class Watch(Callback):
        def on_train_batch_end(self, trainer, module, outputs, *_):
            seen.append(outputs["loss"].item())

    seen, bag = [], save_bag(tmp_path / "bag", drive(Motion(7), frames=41, image=jpeg))
    recipe = Recipe(start=str(standin), epochs=4, batch_size=1, **PLAIN)
    train([bag], tmp_path / "out", recipe, Settings(), Machines(callbacks=[Watch()]), {})
    print(seen)
    assert len(seen) == 4
    assert seen[-1] < seen[0]
    tuned = tmp_path / "out/model.safetensors"
    assert drivor("plan", folder, "--velocity", 7, 0, "--checkpoint", tuned).code == 0

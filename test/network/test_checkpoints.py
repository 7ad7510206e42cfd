import json
import os
from collections import defaultdict

import numpy as np
import pytest
import safetensors.torch
import torch

from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.errors import CheckpointError, DrivorError
from drivor_ros.network.checkpoint import load_checkpoint, save_checkpoint
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.network.published import read_published
from support.networks import tiny_network


def assert_same_weights(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


@pytest.fixture(scope="module")
def state(seeded):
    return torch.load(seeded)["state_dict"]


@pytest.mark.filterwarnings("ignore")
def test_a_file_from_a_real_lightning_trainer_loads(state, seeded, tmp_path):
    lightning = pytest.importorskip("lightning")
    schedules = torch.optim.lr_scheduler

    class Authors(lightning.LightningModule):
        def __init__(self, folder):
            super().__init__()
            self.save_hyperparameters()
            for name, tensor in state.items():
                *parents, leaf = name.split(".")
                module = self
                for parent in parents:
                    if parent not in module._modules:
                        module.add_module(parent, torch.nn.Module())
                    module = module._modules[parent]
                module.register_parameter(leaf, torch.nn.Parameter(tensor.clone()))

        def training_step(self, batch):
            self.log("score", 1.0)
            return 0 * self.agent._drivor_model.scene_embeds.sum()

        def configure_optimizers(self):
            optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0)
            phases = [schedules.LinearLR(optimiser), schedules.CosineAnnealingLR(optimiser, 5)]
            return [optimiser], [schedules.SequentialLR(optimiser, phases, [1])]

    saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, monitor="score")
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(accelerator="cpu", max_epochs=1, callbacks=[saver], **quiet)
    trainer.fit(Authors(tmp_path), torch.utils.data.DataLoader(range(2)))
    assert_same_weights(
        load_checkpoint(saver.best_model_path).network, load_checkpoint(seeded).network
    )


def test_unknown_objects_beside_the_weights_are_inert(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    import argparse

    extras = {
        "code": MakesAFolder(),
        "object": argparse.Namespace(rate=1),
        "mapping": defaultdict(list, a=[1]),
        "array": np.arange(3),
        "set": {np.float64(1), tmp_path},
    }
    weights = {"agent._drivor_model.scene_embeds": torch.ones(2)}
    for protocol in (2, 4):
        torch.save({**extras, "state_dict": weights}, tmp_path / "a.pth", pickle_protocol=protocol)
        assert read_published(tmp_path / "a.pth")["registers"].tolist() == [1, 1]
    assert not (tmp_path / "ran").exists()


def test_a_full_checkpoint_with_an_unknown_class_loads(state, tmp_path):
    torch.save(
        {"hyper_parameters": defaultdict(Exception), "state_dict": state}, tmp_path / "a.pth"
    )
    assert load_checkpoint(tmp_path / "a.pth").info.rig == NUPLAN_RIG


@pytest.mark.parametrize(
    ("name", "tensor", "reason"),
    [
        ("scene_embeds", None, "missing, such as registers"),
        ("lidar.weight", torch.ones(1), "unexpected, such as lidar.weight"),
        ("scene_embeds", torch.ones(1, 6, 16, 384), "wrong shape"),
        ("hist_encoding.bias", torch.full((256,), torch.nan), "not finite"),
    ],
)
def test_loading_is_strict(state, tmp_path, name, tensor, reason):
    changed = state | {f"agent._drivor_model.{name}": tensor}
    torch.save({"state_dict": {k: v for k, v in changed.items() if v is not None}}, tmp_path / "a")
    with pytest.raises(CheckpointError, match=reason):
        load_checkpoint(tmp_path / "a")


@pytest.mark.filterwarnings("ignore")
def test_other_files_are_refused_by_name(tmp_path, tiny):
    torch.jit.script(torch.nn.Linear(1, 1)).save(tmp_path / "script")
    torch.save({"weights": 1}, tmp_path / "other")
    safetensors.torch.save_file({"a": torch.ones(1)}, tmp_path / "foreign")
    newer = {"drivor_ros": json.dumps({"format_version": 3})}
    safetensors.torch.save_file({"a": torch.ones(1)}, tmp_path / "newer", newer)
    (tmp_path / "cut").write_bytes(tiny.read_bytes()[:-10])
    (tmp_path / "cut zip").write_bytes((tmp_path / "other").read_bytes()[:100])
    (tmp_path / "page").write_text("<html>Not found</html>")
    reasons = {
        "script": "TorchScript",
        "other": "no state_dict",
        "foreign": "without drivor_ros's metadata",
        "newer": "version 3",
        "cut": "no whole",
        "cut zip": "not a zip file",
        "page": "no whole",
        "absent": "neither a file nor",
    }
    for name, reason in reasons.items():
        with pytest.raises(CheckpointError, match=reason):
            load_checkpoint(tmp_path / name)


def test_our_format_keeps_architecture_and_rig_and_overwrites_nothing(tmp_path):
    network, path = tiny_network(cameras=("front", "left"), candidates=10), tmp_path / "a"
    save_checkpoint(path, network, CheckpointInfo())
    with pytest.raises(DrivorError, match="exists"):
        save_checkpoint(path, tiny_network(), CheckpointInfo())
    loaded = load_checkpoint(path)
    assert loaded.network.architecture == network.architecture
    assert loaded.info.rig == {name: NUPLAN_RIG[name] for name in ("front", "left")}
    assert_same_weights(loaded.network, network)


def test_converting_changes_no_weight(drivor, seeded, tmp_path):
    assert drivor("weights", "convert", seeded, tmp_path / "a.safetensors").code == 0
    converted = load_checkpoint(tmp_path / "a.safetensors")
    assert_same_weights(converted.network, load_checkpoint(seeded).network)

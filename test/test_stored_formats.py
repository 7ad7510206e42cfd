"""What release 0.1.0 wrote, in test/stored/0.1.0, opens whole."""

import json
import shutil

import numpy as np
import pytest
import torch
from lightning import Callback

from drivor_ros.bags.finding import BagLocation
from drivor_ros.bags.reader import Bag
from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.observation import CAMERAS
from drivor_ros.evaluation.outputs import Run
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.parity import probe
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.planner import Planner
from drivor_ros.settings.file import read_config
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.run import Machines, train
from support import ROOT
from support.drives import Motion, drive, save_bag

DRIVES = {"straight": Motion(5), "bend": Motion(5, 0.1)}


@pytest.fixture(scope="module")
def hardware():
    from drivor_ros.network.backends.cpu import describe

    return describe(torch.device("cpu"))


@pytest.fixture
def old(tmp_path, hardware):
    """The stored files, as if they had been made here from these bags."""
    folder = shutil.copytree(ROOT / "test/stored/0.1.0", tmp_path / "old")
    bags = [save_bag(folder / name, drive(motion, frames=50)) for name, motion in DRIVES.items()]
    theirs = json.loads((folder / "train/run.json").read_text())["bags"]
    words = {"FOLDER": str(folder), "HARDWARE": hardware}
    words |= {old: BagLocation(bag).fingerprint() for old, bag in zip(theirs, bags, strict=True)}
    for file in [*folder.rglob("*.json"), folder / "drivor.yaml"]:
        text = file.read_text()
        for word, replacement in words.items():
            text = text.replace(word, replacement)
        file.write_text(text)
    return folder


def evaluate_again(drivor, old):
    words = "--config", old / "drivor.yaml", "--end", 0.55, "--out", old / "eval"
    result = drivor("eval", *(old / name for name in DRIVES), *words)
    assert result.code == 0, result.err
    return json.loads((old / "eval/summary.json").read_text())


def test_the_config(old):
    [stored], settings = read_config(old / "drivor.yaml"), load_settings(old / "drivor.yaml")
    assert stored.pop("config_version") == 1
    assert stored.items() <= settings.flat().items()


def test_the_checkpoint_gives_what_it_gave(old):
    info = load_checkpoint(old / "tiny.safetensors").info
    assert (info.rig, info.defaults, info.simulator_only) == (NUPLAN_RIG, {}, False)
    planner = Planner.load(old / "tiny.safetensors", precision="fp32")
    plan = planner.plan(probe(CAMERAS, (160, 90)).images, velocity=(5, 0))
    first = next(Run(old / "eval").bags[0].records())
    np.testing.assert_allclose(plan.candidates, first["candidates"][:-1], atol=1e-4)


def test_a_finished_evaluation_keeps_its_figures(drivor, old):
    assert drivor("tune", old / "eval", "--out", old / "tuned.yaml").code == 0
    assert "both 12" in drivor("compare", old / "eval", old / "eval").out
    before = json.loads((old / "eval/summary.json").read_text())
    after = evaluate_again(drivor, old)
    for key in "planned", "planner", "constant_velocity", "best_candidate", "prediction":
        assert after[key] == before[key]
    assert set(before["notes"]) <= set(after["notes"])
    assert "worst moments" in (old / "eval/report.html").read_text()
    with Bag(old / "eval/plans/bend") as bag:
        assert bag.counts["/drivor/path"] == 6


def test_an_interrupted_evaluation_goes_on(drivor, old):
    folder = old / "eval/outputs/bend"
    (folder / "000000003.npy").unlink()
    (folder / "state.json").write_text((folder / "state.json").read_text().replace("true", "false"))
    kept = (folder / "000000000.npy").read_bytes()
    assert evaluate_again(drivor, old)["planned"] == 12
    assert (folder / "000000000.npy").read_bytes() == kept


def test_an_interrupted_training_goes_on(old):
    class Watch(Callback):
        def on_train_batch_start(self, trainer, *_):
            steps.append(trainer.global_step)

    steps, stopped_at = [], torch.load(old / "train/state.ckpt")["global_step"]
    recipe = Recipe(start=str(old / "tiny.safetensors"), epochs=4)
    settings = load_settings(device="cpu", precision="fp32")
    bags = [old / name for name in DRIVES]
    train(bags, old / "train", recipe, settings, Machines(callbacks=[Watch()]), {})
    assert stopped_at > 0
    assert steps == list(range(stopped_at, 6))
    assert load_checkpoint(old / "train").info.architecture.candidates == 4

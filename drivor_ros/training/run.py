"""From bags or simulated towns to a checkpoint that the node loads."""

import logging
import math
import os
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import LearningRateMonitor, ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from tqdm import tqdm

from drivor_ros.bags.finding import BagLocation, find_bags
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.core.parallel import map_jobs
from drivor_ros.core.run_folder import lock_folder
from drivor_ros.core.threads import usable_cores
from drivor_ros.errors import BagError, SettingsError
from drivor_ros.network.checkpoint import save_checkpoint
from drivor_ros.network.devices import choose_device
from drivor_ros.network.engine import platform
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.settings.schema import Settings
from drivor_ros.training.bag_samples import BagSamples
from drivor_ros.training.batches import Samples
from drivor_ros.training.conditioning import condition, merge_conditioning
from drivor_ros.training.folder import STATE, claim_training_folder
from drivor_ros.training.inputs import InputMaker
from drivor_ros.training.learner import Learner
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.rig import training_rig
from drivor_ros.training.samples import SampleFile
from drivor_ros.training.starts import Start, starting_point
from drivor_ros.training.student import StudentLearner, describe_agreement

_log = logging.getLogger(__name__)
_PRECISIONS: dict[str, Any] = {"fp32": "32-true", "fp16": "16-mixed", "bf16": "bf16-mixed"}
_RANK_VARIABLES = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
_LEAST_TURN = "route.least_turn"
_VALIDATIONS = 10
_STATISTICS_SAMPLES = 2000


@dataclass(frozen=True)
class Machines:
    devices: int = 1  # on each
    nodes: int = 1
    compiles: bool = False  # the encoder
    save_every: timedelta = timedelta(minutes=2)
    callbacks: Sequence[Callback] = field(default_factory=list)

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes


def train(
    paths: Sequence[Path],
    out: Path,
    recipe: Recipe,
    settings: Settings,
    machines: Machines,
    sizes: dict[str, Any],
) -> dict[str, float]:
    """Writes `out/model.safetensors`, and returns the last figures. A second call resumes."""
    if bool(paths) == bool(recipe.towns or recipe.own_towns):
        raise SettingsError("give either bags or --towns")
    if recipe.own_towns and not recipe.starts_from_a_checkpoint:
        raise SettingsError("--own-towns needs a checkpoint to start from")
    bags = find_bags(paths) if paths else []
    # Every process of a distributed run comes here, and the first holds the folder for all.
    is_first = all(os.environ.get(name, "0") == "0" for name in _RANK_VARIABLES)
    with lock_folder(out) if is_first else nullcontext():
        claim_training_folder(out, bags, recipe, settings, machines.ranks, sizes)
        return _train(bags, out, recipe, settings, machines, sizes)


def _train(
    bags: Sequence[BagLocation],
    out: Path,
    recipe: Recipe,
    settings: Settings,
    machines: Machines,
    sizes: dict[str, Any],
) -> dict[str, float]:
    torch.manual_seed(recipe.seed)
    if settings.threads:
        torch.set_num_threads(usable_cores(settings.threads))
    start = starting_point(recipe, sizes)
    info, files = _samples_of(bags, recipe, settings, start)
    samples = _split([SampleFile(file) for file in files], recipe, start)
    is_student = bool(recipe.image_size)
    if is_student and not len(samples[1]):
        raise BagError("a student is judged on held-out drives: give two or more, and --validation")
    # Fine-tuning through LoRA stays as published.
    if not is_student and (not start.trained or not start.network.architecture.lora_rank):
        some = [samples[0][number] for number in samples[0].spread(_STATISTICS_SAMPLES)]
        futures = np.array([sample.future[:POSE_COUNT] for sample in some])
        condition(
            start.network.decoder,
            np.array([sample.ego for sample in some]),
            futures,
            trained=start.trained,
        )

    steps = math.ceil(recipe.epochs * len(samples[0]) / (recipe.batch_size * machines.ranks))
    trainer = _trainer(out, settings, machines, steps, validates=len(samples[1]) > 0)
    learner_class = StudentLearner if is_student else Learner
    learner = learner_class(
        start.network,
        recipe,
        settings,
        samples,
        hold_unlabelled=start.trained and not is_student,
        compiles=machines.compiles,
    )
    state = out / STATE
    before = {}
    if start.trained and len(samples[1]):
        before = dict(trainer.validate(learner, verbose=False)[0])
    trainer.fit(learner, ckpt_path=state if state.exists() else None, weights_only=True)
    if not trainer.is_global_zero:
        return {}
    merge_conditioning(start.network.cpu())
    # The network learns the commands that this setting gives, so its checkpoint must carry it.
    if settings.route.least_turn != info.defaults.get(_LEAST_TURN, 0.0):
        info = info.changed(defaults=info.defaults | {_LEAST_TURN: settings.route.least_turn})
    save_checkpoint(out / "model.safetensors", start.network, info)
    after = {
        n: float(value) for n, value in trainer.callback_metrics.items() if not n.startswith("lr-")
    }
    if is_student:
        _log.info("%s", describe_agreement(before, after))
    for name, better in ("validation/pdms", 1), ("validation/ade", -1):
        if name in before and name in after:
            _log.info("%s was %.3f at the start, and is %.3f", name, before[name], after[name])
            if better * (after[name] - before[name]) < 0:
                _log.warning("on the held-out drives it is worse than the starting checkpoint")
            break
    return after


def _samples_of(
    bags: Sequence[BagLocation], recipe: Recipe, settings: Settings, start: Start
) -> tuple[CheckpointInfo, list[Path]]:
    """With the record of the new checkpoint, which has their cameras."""
    teacher = settings.updated({"checkpoint": recipe.start}) if recipe.image_size else None
    if bags:
        warp = start.trained and recipe.rig == "warped"
        info = start.info.changed(rig=training_rig(bags[0], settings, start.info, warp=warp))
        samples = BagSamples(settings, inputs := InputMaker(info, teacher), recipe.rate)
        return info, map_jobs(samples.file_of, bags, "bag", inputs.workers)

    # These need the `sim` extra.
    from drivor_ros.sim.sensors import default_rig
    from drivor_ros.training.town_samples import town_samples

    info = start.info.changed(rig=default_rig())
    return info, town_samples(recipe, settings, InputMaker(info, teacher))


def _split(drives: list[SampleFile], recipe: Recipe, start: Start) -> tuple[Samples, Samples]:
    """By drive: neighbouring frames are too alike to validate each other."""
    problems = {title: text for drive in drives for title, text in drive.index.problems.items()}
    if not (drives := [drive for drive in drives if len(drive)]):
        reason = next(iter(problems.values()), "a sample needs 4 s of odometry after its frame")
        raise BagError(f"the bags give no samples: {reason}")
    for text in problems.values():
        _log.warning("some frames are left out: %s", text)
    warnings_by_title = {title: text for d in drives for title, text in d.index.warnings.items()}
    for text in warnings_by_title.values():
        _log.warning("%s", text)
    labelled = np.array([both for drive in drives for both in drive.index.labelled])
    if not start.trained and not labelled.all(axis=1).any():
        raise BagError(
            "a new scorer needs bags with objects and a map; else start from a checkpoint"
        )
    held = max(round(recipe.validation * len(drives)), 1) if recipe.validation else 0
    held = min(held, len(drives) - 1)
    shuffled = [drives[index] for index in np.random.default_rng(0).permutation(len(drives))]
    training, validation = Samples(shuffled[held:]), Samples(shuffled[:held])
    _log.info(
        "%d samples, and %d from %d held-out drives; %.0f%% have objects and %.0f%% a map",
        *(len(training), len(validation), held, *100 * labelled.mean(axis=0)),
    )
    return training, validation


def _trainer(
    out: Path, settings: Settings, machines: Machines, steps: int, *, validates: bool
) -> Trainer:
    device, unused_gpu = choose_device(settings.device)
    if unused_gpu:
        _log.warning("training on the processor, since %s", unused_gpu)
    precision = settings.precision
    if precision == "auto":
        precision = platform(device).precisions(device)[0]
    if machines.nodes == 1:  # then nothing needs to leave this machine
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
        os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="lightning")
    saver = ModelCheckpoint(
        out, "state", train_time_interval=machines.save_every, enable_version_counter=False
    )
    several = machines.ranks > 1
    return Trainer(
        accelerator=device.type,
        devices=[device.index] if device.index and not several else machines.devices,
        num_nodes=machines.nodes,
        strategy="ddp" if several else "auto",
        use_distributed_sampler=False,
        precision=_PRECISIONS[precision],
        max_steps=steps,
        gradient_clip_val=1.0,
        val_check_interval=max(steps // _VALIDATIONS, 1),
        check_val_every_n_epoch=None,
        limit_val_batches=None if validates else 0,
        num_sanity_val_steps=0,
        logger=TensorBoardLogger(out, name="", version="curves"),
        log_every_n_steps=min(max(steps // 100, 1), 50),
        callbacks=[saver, LearningRateMonitor(), _StepBar(), *machines.callbacks],
        enable_model_summary=False,
    )


class _StepBar(TQDMProgressBar):
    """Counts the whole run's steps; Lightning's own counts an epoch's."""

    @property
    def total_train_batches(self) -> int:
        return self.trainer.max_steps

    def init_validation_tqdm(self) -> Any:
        """A second bar would litter a log."""
        return tqdm(disable=True)

    def get_metrics(self, *arguments: Any) -> Any:
        return {n: v for n, v in super().get_metrics(*arguments).items() if n != "v_num"}

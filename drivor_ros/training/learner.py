"""One step of training, and of validation."""

import copy
import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader

from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.core.threads import usable_cores
from drivor_ros.errors import DrivorError
from drivor_ros.evaluation.scoring.pdms import pdms
from drivor_ros.network.model import Network
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.settings.schema import Settings
from drivor_ros.training import losses
from drivor_ros.training.augment import grid_mask, with_variants
from drivor_ros.training.batches import Batch, Samples, Steps
from drivor_ros.training.conditioning import is_conditioned
from drivor_ros.training.optimisers import make_optimiser
from drivor_ros.training.recipe import Recipe

_WARM_UP = 0.1  # of the steps
_VALIDATION_SAMPLES = 1024
_ACCELERATION = slice(5, 7)  # in the ego vector


class Learner(LightningModule):
    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        settings: Settings,
        samples: tuple[Samples, Samples],
        *,
        hold_unlabelled: bool,
        compiles: bool = False,
    ) -> None:
        super().__init__()
        self.network, self._recipe, self._settings = network.train(), recipe, settings
        self._training_samples, self._validation_samples = samples
        self.scoring_seconds = 0.0  # spent on true sub-scores, in all
        self._start = _StartingNetwork(network) if hold_unlabelled else None
        self._encode = torch.compile(network.encode) if compiles else network.encode

    def compute_losses(
        self, batch: Batch, herding: float = 0.0
    ) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """The losses by name, and what they were computed from."""
        images, ego = batch.images, batch.ego
        if self.training:
            if torch.rand(()) < self._recipe.grid_mask:
                images = grid_mask(images)
            ego = ego.clone()
            ego[:, _ACCELERATION] += self._recipe.acceleration_noise * torch.randn_like(ego[:, :2])
        scene = self._encode(images) if self.training else self.network.encode(images)
        which = self._candidates_to_teach(batch)
        with self._decoder_precision():
            candidates = self.network.decoder.propose(scene.float(), ego, which)
            paths = candidates.detach().cpu().numpy()
            if not np.isfinite(paths).all():
                raise DrivorError("training has diverged; lower --learning-rate")
            if self.training and self._recipe.variants:
                paths = with_variants(paths, self._recipe.variants)
            scored = candidates.new_tensor(paths)
            logits = self.network.decoder.score(scored, scene.float(), ego).float()
        start = time.perf_counter()
        truth = losses.true_sub_scores(paths, batch.futures, batch.scenes, self._settings.vehicle)
        self.scoring_seconds += time.perf_counter() - start
        held = None
        if self._start and np.isnan(truth).any():
            held = self._start.sub_scores(images, ego, scored)
        named = {
            "trajectory": self._trajectory_loss(candidates, batch, which, herding),
            "scorer": losses.scorer_loss(logits, logits.new_tensor(truth), held),
        }
        return named, {"candidates": paths, "logits": logits.detach().cpu().numpy(), "truth": truth}

    def _decoder_precision(self) -> AbstractContextManager[Any]:
        """Metres need all of fp32. A conditioned decoder has them only in its outermost layers."""
        if not is_conditioned(self.network.decoder):
            return torch.autocast(self.device.type, enabled=False)
        return sdpa_kernel(SDPBackend.MATH)  # the others' 16-bit backward pass is slow on a CPU

    def _candidates_to_teach(self, batch: Batch) -> list[int] | slice:
        count = self._recipe.candidates_per_step
        if not (count and self.training and batch.teachers):
            return slice(None)
        return torch.randperm(self.network.architecture.candidates)[:count].tolist()

    def _trajectory_loss(
        self, candidates: Tensor, batch: Batch, which: list[int] | slice, herding: float
    ) -> Tensor:
        if batch.teachers:
            teachers = [each.select(which) for each in batch.teachers]
            return losses.against_teachers(candidates, teachers).mean()
        targets = [batch.futures[:, :POSE_COUNT]]
        if self._recipe.longer_target:
            targets.append(losses.longer_target(batch.futures))
        errors = [
            losses.winner_takes_all(candidates, candidates.new_tensor(t), herding) for t in targets
        ]
        return torch.stack(errors).sum(dim=0).mean()

    def training_step(self, batch: Batch) -> Tensor:
        seeds = np.random.SeedSequence((self._recipe.seed, self.global_step, self.global_rank))
        torch.manual_seed(int(seeds.generate_state(1)[0]))  # so that a resumed run draws the same
        named = self.training_losses(batch)
        self.log_dict(
            {f"loss/{n}": v for n, v in named.items()}, prog_bar=True, batch_size=len(batch.ego)
        )
        return torch.stack(list(named.values())).sum()

    def training_losses(self, batch: Batch) -> dict[str, Tensor]:
        herded = self._recipe.herding * self.trainer.max_steps
        herding = max(1 - self.global_step / herded, 0) ** 2 if herded else 0
        return self.compute_losses(batch, herding)[0]

    def validation_step(self, batch: Batch) -> None:
        named, found = self.compute_losses(batch)
        offsets = found["candidates"][..., :2] - batch.futures[:, None, :POSE_COUNT, :2]
        errors = np.linalg.norm(offsets, axis=-1).mean(axis=-1)
        ranking = totals(probabilities(found["logits"]), self._settings.weights.values())
        chosen = np.arange(len(errors)), ranking.argmax(axis=1)
        figures = {f"{name}_loss": float(value) for name, value in named.items()}
        figures |= {"ade": errors[chosen].mean(), "best_ade": errors.min(axis=1).mean()}
        scores = pdms(found["truth"][chosen])
        for name, value in figures.items():
            self.log(f"validation/{name}", float(value), batch_size=len(errors), sync_dist=True)
        known = np.isfinite(scores)
        if known.any() and self.global_rank == 0:
            size = int(known.sum())
            self.log(
                "validation/pdms", float(scores[known].mean()), batch_size=size, rank_zero_only=True
            )

    def configure_optimizers(self) -> Any:
        total, batch = self.trainer.max_steps, self._recipe.batch_size * self.trainer.world_size
        optimiser = make_optimiser(
            self._recipe.optimiser, self.network, self._recipe.learning_rate * math.sqrt(batch / 64)
        )
        warm = math.ceil(_WARM_UP * total)

        def share(step: int) -> float:
            cosine = (1 + math.cos(math.pi * (step - warm) / max(total - warm, 1))) / 2
            return (step + 1) / warm if step < warm else cosine

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, share)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]

    def train_dataloader(self) -> DataLoader[Batch]:
        ranks = self.global_rank, self.trainer.world_size
        steps = Steps(self._training_samples, self._recipe.batch_size, self._recipe.seed, *ranks)
        # On a CPU, the network itself has a use for every core.
        cores = usable_cores(self._settings.threads)
        workers = 0 if self.device.type == "cpu" else min(cores // 2, 8)
        return DataLoader(steps, None, sampler=_RemainingSteps(self), num_workers=workers)

    def val_dataloader(self) -> "_Validation":
        return _Validation(self._validation_samples, self._recipe.batch_size)


class _StartingNetwork:
    """It is no module, so Lightning neither saves nor trains it."""

    def __init__(self, network: Network) -> None:
        self._network = copy.deepcopy(network).eval().requires_grad_(False)

    @torch.no_grad()
    def sub_scores(self, images: Tensor, ego: Tensor, candidates: Tensor) -> Tensor:
        scene = self._network.to(images.device).encode(images).float()
        with torch.autocast(images.device.type, enabled=False):
            return self._network.decoder.score(candidates, scene, ego).sigmoid()


class _RemainingSteps:
    """It has no length: Lightning would count a resumed run's earlier steps against one."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def __iter__(self) -> Iterator[int]:
        yield from range(self._learner.global_step, self._learner.trainer.max_steps + 1)


class _Validation:
    def __init__(self, samples: Samples, size: int) -> None:
        numbers = samples.spread(_VALIDATION_SAMPLES)
        self._samples = samples
        self._groups = [numbers[start : start + size] for start in range(0, len(numbers), size)]

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[Batch]:
        return (Batch([self._samples[number] for number in group]) for group in self._groups)

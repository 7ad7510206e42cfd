"""Where the time of training's steps goes."""

import time
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer

from drivor_ros.benchmark.commands import record
from drivor_ros.settings.schema import Settings
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.run import Machines, train

_FRAMES = 40
_UNCOUNTED = 1  # steps, in which kernels are compiled


class _Stopwatch(Callback):
    def __init__(self) -> None:
        self.loading = self.stepping = self.scoring = self._last = 0.0

    def on_train_batch_start(self, trainer: Trainer, learner: Any, *_: Any) -> None:
        self.loading += self._lap()
        if trainer.global_step == _UNCOUNTED:
            self.loading = self.stepping = learner.scoring_seconds = 0.0

    def on_train_batch_end(self, trainer: Trainer, learner: Any, *_: Any) -> None:
        torch.get_device_module(learner.device).synchronize(learner.device)
        self.stepping += self._lap()
        self.scoring = learner.scoring_seconds

    def _lap(self) -> float:
        before, self._last = self._last, time.perf_counter()
        return self._last - before


def measure_training(folder: Path, settings: Settings, steps: int, batch: int) -> dict[str, Any]:
    bags = list(record(folder / "bags", settings.checkpoint, _FRAMES).iterdir())
    epochs = (steps + _UNCOUNTED - 0.5) * batch / _FRAMES
    recipe = Recipe(start=settings.checkpoint, epochs=epochs, batch_size=batch, rate=10)
    watch = _Stopwatch()
    train(bags, folder / "out", recipe, settings, Machines(callbacks=[watch]), {})
    total, network = watch.loading + watch.stepping, watch.stepping - watch.scoring
    parts = {"step": total, "loading": watch.loading, "scoring": watch.scoring, "network": network}
    return {
        "batch_size": batch,
        **{f"{name}_ms": round(1000 * part / steps, 1) for name, part in parts.items()},
        "network_share": round(network / total, 3),
    }

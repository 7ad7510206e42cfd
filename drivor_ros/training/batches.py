"""Batches that depend on the step's number alone, so that a resumed run sees the same ones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from drivor_ros.training.samples import Sample, SampleFile


class Batch:
    """Not a dataclass: Lightning would take the scenes apart in search of tensors."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.images: Tensor = torch.from_numpy(np.stack([sample.images() for sample in samples]))
        self.ego: Tensor = torch.from_numpy(np.stack([sample.ego for sample in samples]))
        self.futures = np.stack([sample.future for sample in samples])
        self.teachers = [sample.teachers for sample in samples if sample.teachers]
        self.answers = [sample.answer for sample in samples if sample.answer]
        self.scenes = [sample.scene for sample in samples]

    def to(self, device: torch.device, **_: Any) -> "Batch":
        self.images, self.ego = self.images.to(device), self.ego.to(device)
        return self


class Samples:
    def __init__(self, drives: Sequence[SampleFile]) -> None:
        self._drives = drives
        self._starts = np.cumsum([0, *map(len, drives)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, number: int) -> Sample:
        drive = int(np.searchsorted(self._starts, number, "right")) - 1
        return self._drives[drive][number - self._starts[drive]]

    def spread(self, count: int) -> list[int]:
        """At most `count` numbers, evenly over all."""
        return np.linspace(0, len(self) - 1, min(count, len(self))).astype(int).tolist()


class Steps(Dataset[Batch]):
    def __init__(self, samples: Samples, size: int, seed: int, rank: int, ranks: int) -> None:
        self._samples, self._size, self._seed = samples, size, seed
        self._rank, self._ranks = rank, ranks

    def __getitem__(self, step: int) -> Batch:
        first, count = (step * self._ranks + self._rank) * self._size, len(self._samples)
        places = (divmod(place, count) for place in range(first, first + self._size))
        return Batch([self._samples[_order(self._seed, epoch, count)[k]] for epoch, k in places])


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> list[int]:
    return np.random.default_rng((seed, epoch)).permutation(count).tolist()

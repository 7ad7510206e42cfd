"""Samples straight from the simulator's lessons."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivor_ros.core.files import sha256_of
from drivor_ros.core.parallel import map_jobs
from drivor_ros.network.catalogue import locate
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.lessons import lessons_of
from drivor_ros.sim.trial import Trial
from drivor_ros.training.inputs import InputMaker
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.samples import Sample, SampleWriter, cached_samples

_FIRST_OWN_SEED = 100_000
_SECONDS = 60.0  # of a drive, at most


def town_samples(recipe: Recipe, settings: Settings, inputs: InputMaker) -> list[Path]:
    """A file for each town."""
    lessons = _Lessons(inputs, recipe.rate)
    files = map_jobs(lessons.file_of, range(recipe.towns), "town", inputs.workers)
    if recipe.own_towns:
        seeds = range(_FIRST_OWN_SEED, _FIRST_OWN_SEED + recipe.own_towns)
        lessons = _Lessons(inputs, recipe.rate, settings)
        files += map_jobs(lessons.file_of, seeds, "town", inputs.workers)
    return files


@dataclass(frozen=True)
class _Lessons:
    inputs: InputMaker
    rate: float
    own_settings: Settings | None = None  # with which the starting network drives; else it does not

    def file_of(self, seed: int) -> Path:
        info, own = self.inputs.checkpoint, self.own_settings
        driver = own and (own, sha256_of(locate(own.checkpoint)))
        facts = seed, self.rate, self.inputs.facts(), info.architecture, driver
        return cached_samples(facts, lambda writer: self._write(seed, writer))

    def _write(self, seed: int, writer: SampleWriter) -> None:
        info, own = self.inputs.checkpoint, self.own_settings
        rig = {name: info.rig[name] for name in info.cameras}
        trial = Trial("planner" if own else "rough", own or Settings(), rig, _SECONDS)
        for lesson in lessons_of(seed, trial, self.rate):
            jpegs, ego, answer = self.inputs(lesson.observation)
            future = np.pad(lesson.briskest, ((0, 2), (0, 0)), constant_values=np.nan)
            teachers = lesson.teachers.spread_over(info.architecture.candidates)
            writer.add(Sample(jpegs, ego, future, lesson.scene, teachers, answer))

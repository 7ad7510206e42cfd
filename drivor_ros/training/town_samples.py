"""Samples straight from the simulator's lessons."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivor_ros.core.files import sha256_of
from drivor_ros.core.parallel import map_jobs
from drivor_ros.network.catalogue import locate
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.lessons import lessons_of
from drivor_ros.sim.sensors import WITH_OBJECTS
from drivor_ros.sim.trial import Trial
from drivor_ros.training.inputs import InputMaker
from drivor_ros.training.recipe import Recipe
from drivor_ros.training.samples import Sample, SampleWriter, cached_samples

_FIRST_LATER_SEED = 100_000  # a checkpoint that drives itself has seen the first towns already
_SECONDS = 60.0  # of a drive, at most


def town_samples(recipe: Recipe, settings: Settings, inputs: InputMaker) -> list[Path]:
    """A file for each town."""
    first = _FIRST_LATER_SEED if recipe.own_towns else 0
    seeds = range(first, first + recipe.own_towns + recipe.towns)
    own, rough = (_Lessons(inputs, recipe.rate, settings, each) for each in ("planner", "rough"))
    return [
        *map_jobs(own.file_of, seeds[: recipe.own_towns], "town", inputs.workers),
        *map_jobs(rough.file_of, seeds[recipe.own_towns :], "town", inputs.workers),
    ]


@dataclass(frozen=True)
class _Lessons:
    inputs: InputMaker
    rate: float
    settings: Settings
    driver: str  # rough, or planner for the starting checkpoint

    def file_of(self, seed: int) -> Path:
        settings, driver = self.settings, None
        if self.driver == "planner":
            driver = settings, sha256_of(locate(settings.checkpoint))
        network = self.inputs.facts(), self.inputs.checkpoint.architecture
        facts = seed, self.rate, settings.route.least_turn, network, driver
        return cached_samples(facts, lambda writer: self._write(seed, writer))

    def _write(self, seed: int, writer: SampleWriter) -> None:
        info = self.inputs.checkpoint
        rig = {name: info.rig[name] for name in info.cameras}
        # The rules lead a car into other states than its cameras alone do, so they take turns.
        settings = self.settings.updated(WITH_OBJECTS) if seed % 2 else self.settings
        for lesson in lessons_of(seed, Trial(self.driver, settings, rig, _SECONDS), self.rate):
            jpegs, ego, answer = self.inputs(lesson.observation)
            future = np.pad(lesson.briskest, ((0, 2), (0, 0)), constant_values=np.nan)
            teachers = lesson.teachers.spread_over(info.architecture.candidates)
            writer.add(Sample(jpegs, ego, future, lesson.scene, teachers, answer))

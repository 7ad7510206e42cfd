"""The Python API: images and the car's motion in, a plan out. It needs no ROS."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Self

from drivor_ros.core.arrays import Image
from drivor_ros.core.observation import Command, Observation
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.inference import propose
from drivor_ros.planning.plan import Plan, choose, rerank
from drivor_ros.settings.file import load_settings
from drivor_ros.settings.schema import Settings


def load_engine(settings: Settings) -> Engine:
    return Engine(load_checkpoint(settings.checkpoint), settings.device, settings.precision)


shared_engine = lru_cache(maxsize=1)(load_engine)  # for a process that runs many jobs


class Planner:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = load_engine(settings)

    @classmethod
    def load(
        cls,
        checkpoint: str | Path | None = None,
        *,
        config: str | Path | None = None,
        style: str | None = None,
        device: str | None = None,
        precision: str | None = None,
    ) -> Self:
        """What is not given comes from `config`, or else from the defaults."""
        name = None if checkpoint is None else str(checkpoint)
        return cls(
            load_settings(config, checkpoint=name, style=style, device=device, precision=precision)
        )

    def plan(
        self,
        images: Mapping[str, Image],
        velocity: tuple[float, float],
        acceleration: tuple[float, float] = (0.0, 0.0),
        command: str = "straight",
    ) -> Plan:
        """`images` are RGB, by camera name. The motion is at the rear axle: x forward, y left."""
        observation = Observation(images, velocity, acceleration, Command.parse(command))
        return choose(
            propose(self.engine, observation, self.settings), float(velocity[0]), self.settings
        )

    def set_style(self, style: str | None = None, **weights: float) -> None:
        """Change the style, single weights (`progress=8`), or both."""
        changes = {f"weights.{name}": weight for name, weight in weights.items()}
        self.settings = self.settings.updated(changes | ({"style": style} if style else {}))

    def rerank(self, plan: Plan) -> Plan:
        """Choose again with the present weights, without running the network."""
        return rerank(plan, self.settings)

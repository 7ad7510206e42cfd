"""All that an episode depends on, besides its seed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from drivor_ros.core.camera import Camera
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import PERFECT, Tracker, default_rig
from drivor_ros.sim.world import World

LONGEST = 300.0  # [s]


@dataclass(frozen=True)
class Trial:
    driver: str = "expert"  # or planner, blind, constant-velocity or rough
    settings: Settings = field(default_factory=Settings)
    rig: Mapping[str, Camera] = field(default_factory=default_rig)
    seconds: float = LONGEST  # at most
    density: float = 1.0
    town: Path | None = None  # a SUMO network; else the seed makes one
    calibrated: bool = True
    delay: float = 0.0  # [s] from the images to their plan
    tracker: Tracker = PERFECT

    def world(self, seed: int) -> World:
        return World(seed, self.seconds, self.density, self.town)

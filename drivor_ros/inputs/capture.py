"""What the inputs hand to the rest of the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Command
from drivor_ros.core.problems import Problem
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.surroundings import WorldState
from drivor_ros.world.map_view import MapView
from drivor_ros.world.route import PlacedRoute


@dataclass(frozen=True)
class Capture:
    """All that one plan needs. The images are still messages: most are never decoded."""

    stamp: int  # [ns] the front frame's
    images: dict[str, Any]
    calibrations: dict[str, Calibration]
    ego: EgoState
    command: Command
    command_source: str
    epoch: int  # valid while it is the collector's
    correction: Floats  # the odometry's, at that epoch
    image_stamps: Mapping[str, int] = field(default_factory=dict)  # [ns] each camera's own
    to_the_goal: float | None = None  # [m] along the route; negative once past it
    route: PlacedRoute | None = None
    map: MapView | None = None


@dataclass(frozen=True)
class InputState:
    """The inputs at one moment: all that decides whether a plan may stand.

    It is a copy, so that evaluation can read on while a batch is still in the network.
    """

    now: int  # [ns]
    stamps: Mapping[str, int]  # [ns] the latest of each required input
    problem: Problem | None  # what keeps frames from being completed at all
    epoch: int
    discontinuity: Problem  # the jump that began that epoch
    frame: str  # the odometry's; empty until it has been heard
    correction: Floats  # the odometry's
    world: WorldState

"""The Python API: images and the car's motion in, a plan out. It needs no ROS."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.observation import Command, Observation, Proposals
from drivor_ros.errors import InputError
from drivor_ros.network.engine import load_engine
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.pipeline.inference import add_search
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context, PreviousPlan, previous_plan
from drivor_ros.planning.memory import remember
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.warm_up import compile_rules
from drivor_ros.settings.schema import Settings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RerankablePlan(Plan):
    """A plan together with what it was chosen from."""

    proposals: Proposals = field(repr=False)
    context: Context = field(repr=False)


@dataclass
class _Latest:
    plan: RerankablePlan
    pose: Floats  # (3,)
    time: float  # [s]


class Planner:
    """It chooses as the node does. It neither checks sensors nor withdraws a plan that ages."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = load_engine(settings)
        compile_rules()
        self._latest: _Latest | None = None
        self._has_warned_of_steadiness = False
        for warning in self.engine.checkpoint.info.warnings:
            _log.warning("%s", warning)

    @classmethod
    def load(
        cls,
        checkpoint: str | Path | None = None,
        *,
        config: str | Path | None = None,
        node: str | None = None,
        style: str | None = None,
        device: str | None = None,
        precision: str | None = None,
    ) -> Self:
        """What is not given comes from `config`, the checkpoint or the defaults, in that order."""
        name = None if checkpoint is None else str(checkpoint)
        return cls(
            load_settings(
                config, node, checkpoint=name, style=style, device=device, precision=precision
            )
        )

    def plan(
        self,
        images: Mapping[str, Image],
        velocity: tuple[float, float],
        acceleration: tuple[float, float] = (0.0, 0.0),
        command: str | None = None,
        *,
        yaw_rate: float = 0.0,
        pose: tuple[float, float, float] | None = None,
        time: float | None = None,
    ) -> RerankablePlan:
        """`images` are RGB, by camera name. The motion is at the rear axle: x forward, y left.

        Steadiness needs `pose` (x, y and heading in a fixed frame) and `time` [s] in each call.
        """
        intent = Command.parse(self.settings.default_command if command is None else command)
        observation = Observation(images, velocity, acceleration, intent)
        if not np.isfinite(yaw_rate):
            raise InputError(f"yaw_rate must be finite, not {yaw_rate}")
        previous = self._previous(pose, time)
        context = Context(float(velocity[0]), float(acceleration[0]), yaw_rate, previous)
        proposals = self.engine.propose(observation)
        proposals = add_search(proposals, self.engine, observation, self.settings, yaw_rate)
        if previous and self._latest:
            context = replace(context, memory=self._latest.plan.context.memory)
        context = remember(proposals, context, previous.elapsed if previous else 0.0, self.settings)
        plan = self._choose(proposals, context)
        if pose is not None and time is not None:
            self._latest = _Latest(plan, np.array(pose, np.float64), time)
        return plan

    def set_style(self, style: str | None = None, **weights: float) -> None:
        """Change the style, single weights (`progress=8`), or both."""
        changes = {f"weights.{name}": weight for name, weight in weights.items()}
        self.settings = self.settings.updated(changes | ({"style": style} if style else {}))

    def rerank(self, plan: RerankablePlan) -> RerankablePlan:
        """Choose again with the present weights, without running the network."""
        again = self._choose(plan.proposals, plan.context)
        if self._latest and self._latest.plan.proposals is plan.proposals:
            self._latest.plan = again
        return again

    def _choose(self, proposals: Proposals, context: Context) -> RerankablePlan:
        plan = choose(proposals, context, self.settings)
        return RerankablePlan(**vars(plan), proposals=proposals, context=context)

    def _previous(
        self, pose: tuple[float, float, float] | None, time: float | None
    ) -> PreviousPlan | None:
        if pose is None and time is None:
            if self.settings.steadiness and not self._has_warned_of_steadiness:
                _log.warning("steadiness is left out, since `plan` is given no `pose` and `time`")
                self._has_warned_of_steadiness = True
            return None
        if pose is None or time is None or len(pose) != 3 or not np.isfinite([*pose, time]).all():
            raise InputError("give both `pose`, as finite x, y and heading, and a finite `time`")
        if self._latest is None:
            return None
        plan = self._latest.plan
        return previous_plan(
            plan.candidates[plan.selected],
            then=self._latest.pose,
            now=np.array(pose, np.float64),
            elapsed=time - self._latest.time,
            weights=plan.weights,
        )

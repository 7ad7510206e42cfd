"""The network's part of a frame: its candidates and, if asked for, the search around them."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.problems import Refusal
from drivor_ros.planning.plan import choose
from drivor_ros.planning.search import Motion, search
from drivor_ros.settings.schema import Settings

if TYPE_CHECKING:
    from drivor_ros.network.engine import Engine


def propose(
    engine: "Engine",
    observation: Observation,
    settings: Settings,
    yaw_rate: float = 0.0,
    seed: int = 0,
) -> Proposals:
    return add_search(engine.propose(observation), engine, observation, settings, yaw_rate, seed)


def add_search(
    proposals: Proposals,
    engine: "Engine",
    observation: Observation,
    settings: Settings,
    yaw_rate: float,
    seed: int,
) -> Proposals:
    """A frame's stamp makes a good `seed`: a replay then searches as the car did."""
    if settings.search:
        with suppress(Refusal):  # there is nothing to start from, as the choice will say
            start, speed = time.perf_counter(), observation.velocity[0]
            motion = Motion(speed, observation.acceleration[0], yaw_rate)
            scorer = partial(engine.score, proposals.scene_tokens, observation.ego_vector())
            found = search(choose(proposals, speed, settings), motion, scorer, abs(seed))
            timings = {**proposals.timings, "search": time.perf_counter() - start}
            return replace(proposals, searched=found, timings=timings)
    return proposals

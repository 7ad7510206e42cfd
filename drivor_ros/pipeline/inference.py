"""The search, wired to a back end's scorer."""

from dataclasses import replace
from functools import partial

from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.problems import Refusal
from drivor_ros.core.stopwatch import timed
from drivor_ros.network.backend import Backend
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.planning.search import search
from drivor_ros.settings.schema import Settings


def add_search(
    proposals: Proposals,
    backend: Backend,
    observation: Observation,
    settings: Settings,
    yaw_rate: float = 0.0,
    seed: int = 0,
) -> Proposals:
    """If `settings` ask for it. Seeded by the frame's stamp, a replay searches as the car did."""
    if not settings.search:
        return proposals
    # Without the previous plan, so that a frame can be searched before that has been chosen.
    context = Context(observation.velocity[0], observation.acceleration[0], yaw_rate)
    scorer = partial(backend.score, proposals.scene_tokens, observation.ego_vector())
    timings = dict(proposals.timings)
    try:
        with timed(timings, "search"):
            found = search(choose(proposals, context, settings), context, scorer, abs(seed))
    except Refusal:  # there is nothing to start from, as the choice will say
        return proposals
    return replace(proposals, searched=found, timings=timings)

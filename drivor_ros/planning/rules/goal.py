"""Brings the rear axle to rest at the end of the route."""

from collections.abc import Iterator

from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.slowing import FIRM, Bound
from drivor_ros.settings.schema import Settings


def goal(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    if context.to_the_goal is not None:
        yield Bound("goal", stops=context.to_the_goal, hardest=FIRM)

"""The rules in their order, and what each of them needs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.rules.collision import collision
from drivor_ros.planning.rules.free_first import free_first
from drivor_ros.planning.rules.give_way import give_way
from drivor_ros.planning.rules.goal import goal
from drivor_ros.planning.rules.guard import guard
from drivor_ros.planning.rules.lane_keeping import lane_keeping
from drivor_ros.planning.rules.likely_collision import likely_collision
from drivor_ros.planning.rules.map_limit import map_limit
from drivor_ros.planning.rules.most_room import most_room
from drivor_ros.planning.rules.road import road
from drivor_ros.planning.rules.signal import signal
from drivor_ros.planning.rules.speed_limit import speed_limit
from drivor_ros.planning.rules.steadiness import steadiness
from drivor_ros.planning.rules.stop_lines import stop_lines
from drivor_ros.planning.rules.time_gap import time_gap
from drivor_ros.settings.schema import Settings

_ROUTE, _MAP, _OBJECTS, _SIGNALS = "a route to stop at", "a map", "objects", "a signals topic"
_SWITCH, _LANE_KEEPING, _STEADINESS = "`rules.likely_collision`", "`lane_keeping`", "`steadiness`"


class Rule(NamedTuple):
    name: str
    # Each verdict is applied before the rule goes on, so that it can look at the result.
    verdicts: Callable[[Ranking, Context, Settings], Iterator[Verdict]]
    needs: tuple[str, ...] = ()
    is_binding: bool = False  # it acts even when `rules.enforce` is false

    def lacks(self, context: Context, settings: Settings) -> list[str]:
        has = {
            _ROUTE: context.to_the_goal is not None,
            _MAP: context.map is not None,
            _OBJECTS: context.objects is not None,
            _SIGNALS: context.signals is not None,
            _SWITCH: settings.rules.likely_collision,
            _LANE_KEEPING: settings.lane_keeping > 0,
            _STEADINESS: settings.steadiness > 0,
        }
        return [need for need in self.needs if not has[need]]


# Limits and stops come first: what lies beyond them is no conflict. Costs come last.
RULES = (
    Rule("guard", guard, is_binding=True),
    Rule("speed limit", speed_limit, is_binding=True),
    Rule("map's speed limit", map_limit, (_MAP,)),
    Rule("goal", goal, (_ROUTE,)),
    Rule("stop line", stop_lines, is_binding=True),
    Rule("signal", signal, (_MAP, _SIGNALS)),
    Rule("give way", give_way, (_MAP, _OBJECTS)),
    Rule("likely collision", likely_collision, (_SWITCH,)),
    Rule("time gap", time_gap, (_OBJECTS,)),
    Rule("road", road, (_MAP,)),
    Rule("collision", collision, (_OBJECTS,)),
    Rule("free first", free_first),
    Rule("most room", most_room, (_OBJECTS,)),
    Rule("lane keeping", lane_keeping, (_MAP, _LANE_KEEPING)),
    Rule("steadiness", steadiness, (_STEADINESS,), is_binding=True),
)

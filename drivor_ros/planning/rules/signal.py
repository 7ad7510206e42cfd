"""Stops for the red of the car's own lane, and for amber if it comfortably can."""

from collections.abc import Iterator

from drivor_ros.planning.context import Context
from drivor_ros.planning.ranking import Ranking, Verdict
from drivor_ros.planning.slowing import HARD
from drivor_ros.planning.waiting import can_wait, gates_not_passed, waiting_bounds
from drivor_ros.settings.schema import Settings
from drivor_ros.world.gates import GateKind
from drivor_ros.world.signals import Aspect, aspect_for


def signal(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    yield from waiting_bounds(GateKind.SIGNAL, ranking, context, settings, HARD)


def decide_at_signals(context: Context, settings: Settings) -> tuple[set[object], set[object]]:
    """The gates to wait at, and those to go through although they are not green."""
    waiting: set[object] = set()
    going: set[object] = set()
    if context.signals is None:
        return waiting, going
    for ahead, room in gates_not_passed(context, settings):
        gate = ahead.gate
        if gate.kind != GateKind.SIGNAL:
            continue
        aspect = aspect_for(context.signals.get(gate.signal, ()), gate.turn)
        if aspect > Aspect.AMBER:
            continue
        may_go = aspect == Aspect.AMBER or gate.key in context.memory.going_through
        if may_go and not can_wait(ahead, room, context):
            going.add(gate.key)
        else:
            waiting.add(gate.key)
    return waiting, going

"""What signals and giving way share: whether the car can still wait at a gate, and where."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.planning.context import Context
from drivor_ros.planning.crossing import OVERRUN, stops_before
from drivor_ros.planning.ranking import Ranking
from drivor_ros.planning.slowing import FIRM, Bound, braking_distance, sooner_if_late
from drivor_ros.settings.schema import Settings
from drivor_ros.world.gates import GateKind
from drivor_ros.world.map_view import GateAhead

_BRAKES_BITE = 0.4  # [s] until firm braking has built up
_BRAKING, _MORE_THAN_FIRM = 1.5, 4.0  # [m/s²]


def gates_not_passed(context: Context, settings: Settings) -> Iterator[tuple[GateAhead, float]]:
    """Each with its distance [m] from the bumper."""
    for ahead in context.map.gates if context.map else ():
        room = ahead.distance - settings.vehicle.front
        if room >= (-OVERRUN if ahead.gate.key in context.memory.waiting_at else 0):
            yield ahead, room


def can_wait(ahead: GateAhead, room: float, context: Context) -> bool:
    """Without hard braking. A car that has begun to stop does not change its mind."""
    if ahead.gate.key in context.memory.waiting_at:
        return True
    speed = max(context.speed, 0)
    # A car that is braking anyway may brake harder. Otherwise it could creep over the line at red.
    if context.acceleration < -_BRAKING:
        return braking_distance(speed, _MORE_THAN_FIRM, context.delay + _BRAKES_BITE / 2) <= room
    return braking_distance(speed, FIRM, context.delay + _BRAKES_BITE) <= room


def waiting_bounds(
    kind: GateKind, ranking: Ranking, context: Context, settings: Settings, hardest: float
) -> Iterator[Bound]:
    """For the gates of this kind at which the car is to wait."""
    barriers = [
        (*ahead.pose, ahead.left, ahead.right)
        for ahead in (context.map.gates if context.map else ())
        if ahead.gate.kind == kind and ahead.gate.key in context.memory.waiting_at
    ]
    if barriers:
        stops = stops_before(ranking.lines, np.array(barriers), settings.vehicle.front)
        yield Bound(kind.value, stops=sooner_if_late(stops, context.speed), hardest=hardest)

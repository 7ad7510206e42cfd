"""What a signal's lamps mean for a car that goes left, straight on or right."""

from enum import IntEnum
from typing import NamedTuple

from drivor_ros.core.observation import Command


class Aspect(IntEnum):
    """The most restrictive first."""

    RED = 0
    AMBER = 1  # also for a state that is not known
    CAUTION = 2  # flashing amber: go on, but as the signs say
    GREEN = 3
    GREEN_ARROW = 4  # with which oncoming traffic is held


class Lamp(NamedTuple):
    """One that is lit."""

    colour: Aspect
    arrow: Command | None = None


Lamps = tuple[Lamp, ...]


def aspect_for(lamps: Lamps, turn: Command) -> Aspect:
    """An arrow for this turn wins over the round lamps. Arrows for other turns alone mean red."""
    if arrows := [lamp.colour for lamp in lamps if lamp.arrow == turn]:
        return Aspect.GREEN_ARROW if min(arrows) == Aspect.GREEN else min(arrows)
    if round_ones := [lamp.colour for lamp in lamps if lamp.arrow is None]:
        return min(round_ones)
    return Aspect.RED if lamps else Aspect.AMBER

"""The signals' states, from our own messages or Autoware's. Each is kept for a second."""

from collections.abc import Iterator
from typing import Any

from drivor_ros.core.observation import Command
from drivor_ros.core.stamps import SECOND
from drivor_ros.world.signals import Aspect, Lamp, Lamps

_KEPT = SECOND  # from its arrival: Autoware's stamps may be on another clock
COLOURS = {1: Aspect.RED, 2: Aspect.AMBER, 3: Aspect.GREEN}  # the same in both messages
OWN_ARROWS = {0: None, 1: Command.LEFT, 2: Command.STRAIGHT, 3: Command.RIGHT}
# Arrows that point up and to a side are for bearing that way.
_AUTOWARE_ARROWS = {
    1: None,
    **dict.fromkeys((2, 5), Command.LEFT),
    **dict.fromkeys((3, 6), Command.RIGHT),
    4: Command.STRAIGHT,
}
_OFF, _FLASHING = 1, 3


class Signals:
    def __init__(self) -> None:
        self.has_a_topic = False
        self._states: dict[str, tuple[int, Lamps]] = {}  # by id: the arrival [ns] and the lamps

    def add(self, message: Any, arrival: int) -> None:
        self.has_a_topic = True
        states: dict[str, Lamps] = {}
        for name, lamp in _own(message) if hasattr(message, "signals") else _autoware(message):
            states[name] = states.get(name, ()) + ((lamp,) if lamp else ())
        fresh = {
            name: state for name, state in self._states.items() if _is_fresh(state[0], arrival)
        }
        self._states = fresh | {name: (arrival, lamps) for name, lamps in states.items()}

    def known(self, now: int) -> dict[str, Lamps] | None:
        """None without a topic."""
        if not self.has_a_topic:
            return None
        return {name: lamps for name, (then, lamps) in self._states.items() if _is_fresh(then, now)}


def _is_fresh(arrival: int, now: int) -> bool:
    return 0 <= now - arrival <= _KEPT


def _own(message: Any) -> Iterator[tuple[str, Lamp | None]]:
    for each in message.signals:
        is_known = each.color in COLOURS and each.arrow in OWN_ARROWS
        yield each.id, Lamp(COLOURS[each.color], OWN_ARROWS[each.arrow]) if is_known else None


def _autoware(message: Any) -> Iterator[tuple[str, Lamp | None]]:
    for group in message.traffic_light_groups:
        yield str(group.traffic_light_group_id), None
        for element in group.elements:
            yield str(group.traffic_light_group_id), _autoware_lamp(element)


def _autoware_lamp(element: Any) -> Lamp | None:
    if element.status == _OFF or (colour := COLOURS.get(element.color)) is None:
        return None
    if element.shape not in _AUTOWARE_ARROWS:  # of an unknown shape, only a warning is believed
        return Lamp(colour) if colour < Aspect.GREEN else None
    arrow = _AUTOWARE_ARROWS[element.shape]
    if colour == Aspect.AMBER and element.status == _FLASHING:
        return Lamp(Aspect.CAUTION, arrow)
    return Lamp(colour, arrow)

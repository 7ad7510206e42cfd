"""Stops a candidate short of a contact that would be the car's fault, or else vetoes it."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.planning.contacts import Contacts, first_contacts, last_clear_places
from drivor_ros.planning.context import Context
from drivor_ros.planning.obstacles import NARROW, Obstacles, names_of
from drivor_ros.planning.ranking import Conflict, Ranking, Verdict, Veto
from drivor_ros.planning.slowing import FIRM, HARD, Bound, Timing, braking_distance
from drivor_ros.planning.trajectory import STEP
from drivor_ros.settings.schema import Settings

_SHORT_OF_IT = 1.0  # [m]
_IMMINENT = 2.0  # [s] before a contact at its present speed, braking may be more than firm
_TIME_TO_WAIT = 1.0  # [s] of driving, up to a new object
_BRAKES_BITE, _BRAKES_LAG = 0.3, 0.6  # [s] until they act, and by which a controller may trail


def collision(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    obstacles, objects = ranking.obstacles, context.objects
    if obstacles is None or objects is None:
        return

    def contacts_among(which: Flags, timing: Timing, rooms: Floats) -> Contacts:
        return first_contacts(ranking.lines, timing, which, obstacles, ranking.body, rooms)

    def stop_short(contacts: Contacts, hardest: Floats | float) -> Bound:
        stops = _stops(ranking, contacts, obstacles, context)
        names = names_of(contacts.obstacles, obstacles, objects)
        return Bound("collision", stops=stops, hardest=hardest, objects=names)

    # First firm braking, to keep each object's room.
    contacts = contacts_among(ranking.merits > -np.inf, ranking.timing, obstacles.rooms)
    if contacts.exist.any():
        yield Conflict(contacts.exist)
        yield stop_short(contacts, FIRM)
    if not (affected := ranking.conflicts & (ranking.merits > -np.inf)).any():
        return

    # Then hard braking, where that has not been enough.
    timing, rooms = _with_late_brakes(ranking.timing), _least_rooms(obstacles, context, settings)
    contacts = contacts_among(affected, timing, rooms)
    if not contacts.exist.any():
        return
    distances, speeds = ranking.timing
    is_imminent = contacts.at(timing.distances)[:, None] - distances <= _IMMINENT * speeds
    yield stop_short(contacts, np.where(is_imminent, HARD, FIRM))

    contacts = contacts_among(contacts.exist, ranking.timing, np.minimum(rooms, 0.0))
    # At least 1 m/s, so that any collision is worse than leaving the road.
    yield Veto("collision", contacts.exist, harm=1 + contacts.at(ranking.timing.speeds))


def _with_late_brakes(timing: Timing) -> Timing:
    """A controller trails its plan, and cannot catch up where that brakes firmly already."""
    is_firm = np.diff(timing.speeds, axis=1).min(axis=1, keepdims=True) <= -0.99 * FIRM * STEP
    lost = np.maximum(timing.speeds[:, :1] - timing.speeds, 0)
    return Timing(timing.distances + np.where(is_firm, _BRAKES_LAG * lost, 0.0), timing.speeds)


def _least_rooms(obstacles: Obstacles, context: Context, settings: Settings) -> Floats:
    """An object that has been seen only once may be driving on. The next message will tell."""
    gaps = obstacles.places[:, 0, 0] - obstacles.halves[:, 0] - settings.vehicle.front
    can_wait = obstacles.are_new & (gaps > _TIME_TO_WAIT * context.speed)
    return np.where(can_wait, -np.inf, np.minimum(obstacles.rooms, NARROW))


def _stops(ranking: Ranking, contacts: Contacts, obstacles: Obstacles, context: Context) -> Floats:
    """Out of the obstacle's way if firm braking allows, and in any case short of the contact."""
    timing = ranking.timing
    clear = last_clear_places(ranking.lines, timing, contacts, obstacles, ranking.body)
    nearest = braking_distance(max(context.speed, 0.0), FIRM, context.delay + _BRAKES_BITE)
    last_free = contacts._replace(steps=contacts.steps - 1).at(timing.distances)
    stops = np.where(clear >= nearest, clear, last_free)
    return np.where(contacts.exist, stops - _SHORT_OF_IT, np.inf)

"""Where a lagging controller could not stop in time, prefers the line that leaves it most room."""

from collections.abc import Iterator

import numpy as np

from drivor_ros.planning.contacts import first_contacts
from drivor_ros.planning.context import Context
from drivor_ros.planning.obstacles import NARROW
from drivor_ros.planning.ranking import Cost, Ranking, Verdict
from drivor_ros.planning.slowing import RESERVE, Timing
from drivor_ros.planning.trajectory import TIMES
from drivor_ros.settings.schema import Settings

_COST = 3.0  # for each metre by which a candidate's contact would come sooner than another's


def most_room(ranking: Ranking, context: Context, settings: Settings) -> Iterator[Verdict]:
    obstacles = ranking.obstacles
    if obstacles is None or not ranking.conflicts[ranking.best]:
        return
    timing = _trailing(ranking.timing, max(context.speed, 0.0))
    are_left, rooms = ranking.merits > -np.inf, np.minimum(obstacles.rooms, NARROW)
    contacts = first_contacts(ranking.lines, timing, are_left, obstacles, ranking.body, rooms)
    if not contacts.exist[ranking.best]:
        return
    reached = contacts.at(timing.distances)
    furthest = reached[contacts.exist].max()
    if not contacts.exist[are_left].all():
        furthest += 1.0  # [m] no contact at all is clearly better
    yield Cost("rules", np.where(contacts.exist, _COST * (furthest - reached), 0.0))


def _trailing(timing: Timing, speed: float) -> Timing:
    """How a lagging car drives it: its `speed` fades with RESERVE as the time constant, at best."""
    fading = speed * np.exp(-TIMES / RESERVE)
    covered = RESERVE * (speed - fading)
    return Timing(np.maximum(timing.distances, covered), np.maximum(timing.speeds, fading))

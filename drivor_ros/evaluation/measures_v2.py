"""NAVSIM v2's figures for each frame, of the few paths that are judged by it."""

from collections import deque

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.stamps import SECOND
from drivor_ros.evaluation.records import V2_AGENTS, Records
from drivor_ros.evaluation.scoring.comfort import Ride, extended_comfort
from drivor_ros.evaluation.scoring.epdms import OF_ONE_PLAN, epdms
from drivor_ros.evaluation.scoring.pdms import tracked_states
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.motion import DT
from drivor_ros.world.scene import Scene

V2_FIGURES = ("epdms", *(f"v2_{name}" for name in (*OF_ONE_PLAN, "extended_comfort")))
_APART = 0.55  # [s] at most between the two plans of extended comfort; NAVSIM's are 0.5 apart


class V2Measures:
    """It takes one bag's records in their order: a plan is compared with an earlier one."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._recent: deque[tuple[Records, Ride]] = deque()

    def columns(self, records: Records) -> dict[str, Floats]:
        """By 'AGENT.FIGURE'."""
        comforts = np.array([self._extended_comfort(record) for record in records])
        sub_scores = records["v2_truth"]
        figures = np.dstack([epdms(sub_scores, comforts), sub_scores, comforts])
        return {
            f"{agent}.{name}": figures[:, row, column]
            for row, agent in enumerate(V2_AGENTS)
            for column, name in enumerate(V2_FIGURES)
        }

    def _extended_comfort(self, record: Records) -> Floats:
        """(agents,) against the oldest plan that is recent enough."""
        paths, comforts = record["v2_paths"], np.full(len(V2_AGENTS), np.nan)
        if not np.isfinite(paths).any():
            return comforts
        forward, sideways = record["acceleration"]
        scene = Scene(np.zeros(3), record["velocity"][0], forward)
        ride = Ride.of(tracked_states(np.nan_to_num(paths), scene, self._vehicle), sideways)
        while self._recent and not _are_a_pair(self._recent[0][0], record):
            self._recent.popleft()
        if self._recent:
            earlier, earlier_ride = self._recent[0]
            if steps := round((record["stamp"] - earlier["stamp"]) / SECOND / DT):
                known = np.isfinite(paths + earlier["v2_paths"]).all(axis=(1, 2))
                comforts[known] = extended_comfort(earlier_ride, ride, steps)[known]
        self._recent.append((record, ride))
        return comforts


def _are_a_pair(earlier: Records, later: Records) -> bool:
    apart = (later["stamp"] - earlier["stamp"]) / SECOND
    return bool(0 < apart <= _APART and earlier["stretch"] == later["stretch"])

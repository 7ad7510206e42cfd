"""Notices a choice that stays slow although faster candidates score nearly as well."""

import numpy as np

from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.scores import TTC
from drivor_ros.settings.groups import GuardSettings

_FASTER = 1.0  # [m/s]
_NEARLY = 0.05  # of the total, for each unit of weight on its logarithms


class CrawlWatch:
    def __init__(self, settings: GuardSettings) -> None:
        self._settings = settings
        self._since: int | None = None

    def update(self, plan: Plan, stamp: int) -> Problem | None:
        steps = np.diff(plan.candidates[..., :2], axis=1, prepend=0.0)
        speeds = np.linalg.norm(steps, axis=-1).sum(axis=1) / (POSE_COUNT * POSE_INTERVAL)
        speed, total = speeds[plan.selected], plan.totals[plan.selected]
        margin = _NEARLY * (sum(plan.weights[:TTC]) + 1)
        rivals = (speeds > speed + _FASTER) & (plan.totals > total - margin)
        rivals &= plan.drivable & [not remark.slowed_by for remark in plan.remarks]
        if speed >= self._settings.crawl_speed or not rivals.any():
            self._since = None
            return None
        self._since = stamp if self._since is None else min(self._since, stamp)
        if (duration := (stamp - self._since) / SECOND) < self._settings.crawl_time:
            return None
        detail = (
            f"{speed:.1f} m/s for {duration:.0f} s, while faster candidates score nearly as well"
        )
        return Problem(Cause.CRAWLING, detail)

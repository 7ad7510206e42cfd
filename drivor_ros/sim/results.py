"""How an episode went, and many of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

from drivor_ros.planning.slowing import FIRM
from drivor_ros.sim.judge import FAILURES, Failure
from drivor_ros.sim.trial import LONGEST, Trial
from drivor_ros.sim.world import World
from drivor_ros.world.motion import ACCELERATION, DT, SPEED

_ALLOWED = 1.5  # times the expert's time
_SLACK = 2.0  # [m] in comparing the way made good, when an episode is cut short
_FOLLOWING = 40.0  # [m] a car further ahead is not being followed
_MEANS = (
    "success_rate",
    "mean_speed",
    "mean_jerk",
    "mean_time_gap",
    "jump_p95",
    "hard_brakes_per_km",
)


class Episode:
    """The expert drives it first, which sets the time that is allowed."""

    def __init__(self, seed: int, trial: Trial) -> None:
        expert = trial.world(seed)
        while expert.step < expert.steps and not expert.has_arrived:
            expert.drive_as_expert()
        self._expert, self.world = expert, trial.world(seed)
        self._deadline = round(LONGEST / DT)  # [steps]
        if expert.has_arrived:
            self._deadline = min(int(_ALLOWED * expert.step), self._deadline)
        self.world.steps = min(self.world.steps, self._deadline)

    def result(self) -> dict[str, Any]:
        world, expert = self.world, self._expert
        states, failure = np.array(world.states), world.failure()
        if failure is None and self._is_too_slow():
            failure = Failure("too slow", world.step, float(world.state[SPEED]))
        brakes_hard = states[:, ACCELERATION] < -FIRM
        return {
            "seed": world.seed,
            "outcome": failure.kind if failure else "success",
            "failure": str(failure or ""),
            "arrived": world.has_arrived,
            "seconds": world.step * DT,
            "expert_seconds": expert.step * DT,
            "distance": world.distance,
            "expert_distance": expert.distance,
            "speed": float(states[:, SPEED].mean()),
            "jerk": float(np.abs(np.diff(states[:, ACCELERATION])).mean() / DT),
            "hard_brakes": int((brakes_hard[1:] & ~brakes_hard[:-1]).sum()),
            "touches": len(world.judge.touched),
            "time_gap": _time_gap(world),
        }

    def _is_too_slow(self) -> bool:
        world = self.world
        if world.has_arrived:
            return False
        if world.step >= self._deadline:
            return True
        return world.distance < self._expert.distances[int(world.step / _ALLOWED)] - _SLACK


def summarise(episodes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    outcomes = Counter(episode["outcome"] for episode in episodes)
    interval = binomtest(outcomes["success"], len(episodes)).proportion_ci(method="wilson")
    jumps = [jump for episode in episodes for jump in episode["jumps"]]
    gaps = [episode["time_gap"] for episode in episodes if episode["time_gap"] is not None]
    kilometres = max(sum(episode["distance"] for episode in episodes) / 1000, 1e-3)
    return {
        "episodes": len(episodes),
        "success_rate": outcomes["success"] / len(episodes),
        "success_interval": [float(interval.low), float(interval.high)],
        "outcomes": dict(outcomes),
        "mean_speed": float(np.mean([episode["speed"] for episode in episodes])),
        "mean_jerk": float(np.mean([episode["jerk"] for episode in episodes])),
        "mean_time_gap": float(np.mean(gaps)) if gaps else None,
        "jump_p95": float(np.percentile(jumps, 95)) if jumps else None,
        "hard_brakes_per_km": sum(episode["hard_brakes"] for episode in episodes) / kilometres,
        "by_seed": [{k: v for k, v in episode.items() if k != "jumps"} for episode in episodes],
    }


def required_figures(summary: Mapping[str, Any]) -> dict[str, float | None]:
    """By each name that `--require` takes."""
    counts = {kind.replace(" ", "_"): summary.get("outcomes", {}).get(kind, 0) for kind in FAILURES}
    return {name: summary.get(name) for name in _MEANS} | counts


def _time_gap(world: World) -> float | None:
    """[s] the median, while moving behind the car ahead."""
    gaps, speeds = np.array(world.gaps), np.array(world.states)[:, SPEED]
    following = (gaps > 0) & (gaps < _FOLLOWING) & (speeds > 1)
    return float(np.median(gaps[following] / speeds[following])) if following.any() else None

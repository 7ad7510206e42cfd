"""How an episode went, and many of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

from drivor_ros.planning.slowing import FIRM
from drivor_ros.sim.world import Failure, World
from drivor_ros.world.motion import ACCELERATION, DT, SPEED

_LEAST_SHARE = 0.8  # of the expert's distance
_FOLLOWING = 40.0  # [m] a car further ahead is not being followed
_FAILURES = ("collision", "off road", "too slow")
_MEANS = (
    "success_rate",
    "mean_speed",
    "mean_jerk",
    "mean_time_gap",
    "jump_p95",
    "hard_brakes_per_km",
)


def judge(world: World, density: float = 1.0) -> dict[str, Any]:
    expert = World(world.seed, world.steps * DT, density)
    while expert.step < expert.steps:
        expert.drive_as_expert()
    states = np.array(world.states)
    failure = world.failure()
    if failure is None and world.distance < _LEAST_SHARE * expert.distance:
        failure = Failure("too slow", world.step, float(world.state[SPEED]))
    brakes_hard = states[:, ACCELERATION] < -FIRM
    return {
        "seed": world.seed,
        "outcome": failure.kind if failure else "success",
        "failure": str(failure or ""),
        "distance": world.distance,
        "expert_distance": expert.distance,
        "speed": float(states[:, SPEED].mean()),
        "jerk": float(np.abs(np.diff(states[:, ACCELERATION])).mean() / DT),
        "hard_brakes": int((brakes_hard[1:] & ~brakes_hard[:-1]).sum()),
        "time_gap": _time_gap(world),
    }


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
    counts = {
        kind.replace(" ", "_"): summary.get("outcomes", {}).get(kind, 0) for kind in _FAILURES
    }
    return {name: summary.get(name) for name in _MEANS} | counts


def _time_gap(world: World) -> float | None:
    """[s] the median, while moving behind the car ahead."""
    if world.traffic.lead is None:
        return None
    gaps, speeds = np.array(world.gaps), np.array(world.states)[:, SPEED]
    following = (gaps > 0) & (gaps < _FOLLOWING) & (speeds > 1)
    return float(np.median(gaps[following] / speeds[following])) if following.any() else None

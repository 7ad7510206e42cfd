"""Closed-loop episodes, and their results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest

from drivor_ros.core.camera import Camera
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.evaluation.scoring.tracking import STEPS
from drivor_ros.planning.context import PreviousPlan
from drivor_ros.planning.rules.steadiness import sideways_jump
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.world import World
from drivor_ros.world.motion import ACCELERATION, DT, SPEED

_LEAST_SHARE = 0.8  # of the expert's distance
_JUDGE_EVERY = 10  # steps
_FOLLOWING = 40.0  # [m] a car further ahead is not being followed


@dataclass(frozen=True)
class Trial:
    driver: str  # planner, blind, expert or constant-velocity
    settings: Settings
    rig: Mapping[str, Camera]
    seconds: float = 20.0
    density: float = 1.0
    calibrated: bool = True


def run_episode(seed: int, trial: Trial) -> dict[str, Any]:
    world, jumps = World(seed, trial.seconds, trial.density), []
    if trial.driver in ("planner", "blind"):
        jumps = _drive_with_network(world, trial)
    while goes_on(world):
        if trial.driver == "expert":
            world.drive_as_expert()
        else:
            ahead = np.outer(np.arange(STEPS + 1) * DT, (world.state[SPEED], 0, 0))
            world.drive_along(to_parent(world.state[:3], ahead))
    return judge(world, trial.density) | {"jumps": jumps}


def judge(world: World, density: float = 1.0) -> dict[str, Any]:
    expert = World(world.seed, world.steps * DT, density)
    while expert.step < expert.steps:
        expert.drive_as_expert()
    states = np.array(world.states)
    is_slow = world.distance < _LEAST_SHARE * expert.distance
    return {
        "seed": world.seed,
        "outcome": world.failure() or ("too slow" if is_slow else "success"),
        "distance": world.distance,
        "expert_distance": expert.distance,
        "speed": float(states[:, SPEED].mean()),
        "jerk": float(np.abs(np.diff(states[:, ACCELERATION])).mean() / DT),
        "time_gap": _time_gap(world),
    }


def summarise(episodes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    outcomes = Counter(episode["outcome"] for episode in episodes)
    interval = binomtest(outcomes["success"], len(episodes)).proportion_ci(method="wilson")
    jumps = [jump for episode in episodes for jump in episode["jumps"]]
    gaps = [episode["time_gap"] for episode in episodes if episode["time_gap"] is not None]
    return {
        "episodes": len(episodes),
        "success_rate": outcomes["success"] / len(episodes),
        "success_interval": [float(interval.low), float(interval.high)],
        "outcomes": dict(outcomes),
        "mean_speed": float(np.mean([episode["speed"] for episode in episodes])),
        "mean_jerk": float(np.mean([episode["jerk"] for episode in episodes])),
        "mean_time_gap": float(np.mean(gaps)) if gaps else None,
        "jump_p95": float(np.percentile(jumps, 95)) if jumps else None,
        "by_seed": [{k: v for k, v in episode.items() if k != "jumps"} for episode in episodes],
    }


def goes_on(world: World) -> bool:
    return world.step < world.steps and not (world.step % _JUDGE_EVERY == 0 and world.failure())


def _drive_with_network(world: World, trial: Trial) -> list[float]:
    from drivor_ros.network.engine import shared_engine
    from drivor_ros.sim.local_link import LocalLink

    sensors, jumps = Sensors(world, trial.rig), []
    # These two show what the network does with such input, so it must not be refused.
    settings = trial.settings
    if not trial.calibrated:
        settings = settings.updated({"rig.as_trained": True})
    if trial.driver == "blind":
        settings = settings.updated({"checks.blank": False})
    link = LocalLink(sensors, shared_engine(settings), settings, calibrated=trial.calibrated)
    blank = {name: np.full_like(image, 128) for name, image in sensors.photograph().items()}
    last_chosen, last_pose = None, world.state[:3]
    while goes_on(world):
        pose = world.state[:3].copy()
        plan = link.drive(blank if trial.driver == "blind" else sensors.photograph())
        chosen = plan.candidates[plan.selected] if plan else None
        if chosen is not None and last_chosen is not None:
            previous = PreviousPlan(last_chosen, to_local(pose, last_pose), DT)
            jumps.append(float(sideways_jump(chosen, previous)))
        last_chosen, last_pose = chosen, pose
    return jumps


def _time_gap(world: World) -> float | None:
    """[s] the median, while moving behind the car ahead."""
    if world.traffic.lead is None:
        return None
    gaps, speeds = np.array(world.gaps), np.array(world.states)[:, SPEED]
    following = (gaps > 0) & (gaps < _FOLLOWING) & (speeds > 1)
    return float(np.median(gaps[following] / speeds[following])) if following.any() else None

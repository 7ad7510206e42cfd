"""Drives one closed-loop episode."""

from pathlib import Path
from typing import Any

import numpy as np

from drivor_ros.core.geometry import to_parent
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.rules.steadiness import sideways_jump
from drivor_ros.planning.trajectory import TIMES
from drivor_ros.sim.black_box import BlackBox
from drivor_ros.sim.results import Episode
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.trial import Trial
from drivor_ros.world.motion import SPEED


def run_episode(seed: int, trial: Trial, failures: Path | None = None) -> dict[str, Any]:
    """If the network drives and fails, the episode is kept in a folder under `failures`."""
    episode = Episode(seed, trial)
    if trial.driver in ("planner", "blind"):
        return _drive_with_network(episode, trial, failures)
    world = episode.world
    while world.goes_on:
        if trial.driver == "expert":
            world.drive_as_expert()
        else:
            ahead = np.outer(TIMES, (world.state[SPEED], 0, 0))
            world.drive_along(to_parent(world.state[:3], ahead))
    return episode.result() | {"jumps": []}


def _drive_with_network(episode: Episode, trial: Trial, failures: Path | None) -> dict[str, Any]:
    from drivor_ros.network.engine import shared_engine
    from drivor_ros.sim.local_link import LocalLink

    world = episode.world
    sensors = Sensors(world, trial.rig, trial.tracker)
    # These two show what the network does with such input, so it must not be refused.
    settings = trial.settings
    if not trial.calibrated:
        settings = settings.updated({"rig.as_trained": True})
    if trial.driver == "blind":
        settings = settings.updated({"checks.blank": False})
    box = BlackBox(sensors, settings) if failures else None
    link = LocalLink(
        sensors,
        shared_engine(settings),
        settings,
        calibrated=trial.calibrated,
        delay=trial.delay,
        listener=box.hear if box else None,
    )
    blank = {name: np.full_like(image, 128) for name, image in sensors.photograph().items()}
    while world.goes_on:
        images = blank if trial.driver == "blind" else sensors.photograph()
        scene = world.scene() if box else None  # before the car moves
        link.drive(images)
        if box and scene:
            box.see(images, scene, link.pipeline.supervisor.drivable)
    jumps = [
        float(sideways_jump(each.plan.candidates[each.plan.selected], each.context.previous))
        for each in link.published
        if isinstance(each, Decision) and each.context and each.context.previous
    ]
    result = episode.result()
    if box and failures and result["failure"]:
        box.save(failures / f"seed_{world.seed:05}", link.published, result["failure"])
    return result | {"jumps": jumps}

"""Writes a simulated drive as an ordinary bag, with objects, signals and the map."""

from collections.abc import Mapping
from pathlib import Path

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS, Write, write_bag
from drivor_ros.core.arrays import Image
from drivor_ros.sim.chauffeurs import chauffeur_for
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.trial import Trial
from drivor_ros.world.motion import DT

TAIL = 5.0  # [s] without cameras at the end, so that every frame has its future


def record_step(write: Write, sensors: Sensors, images: Mapping[str, Image] | None) -> None:
    first = [sensors.map(bag_type), *sensors.start(bag_type)] if sensors.world.step == 0 else []
    always = sensors.odometry(bag_type), sensors.detections(bag_type), sensors.signals(bag_type)
    frame = sensors.cameras(bag_type, images or {}, jpeg=True)
    for role, message in *first, *always, *frame:
        write(DEFAULT_TOPICS[role], sensors.world.stamp, message)


def record_drive(seed: int, trial: Trial, folder: Path, rate: float = 10.0) -> int:
    """Until the goal or the trial's end. Returns the number of frames."""
    world = trial.world(seed)
    sensors, every = Sensors(world, trial.rig), max(round(1 / rate / DT), 1)
    drive, frames = chauffeur_for(trial, sensors), 0
    with write_bag(folder / f"seed_{seed:05}") as write:
        # A collision or a red light does not end it: what follows is worth learning from.
        while world.step < world.steps and not world.has_arrived and not world.is_lost:
            images = sensors.photograph() if world.step % every == 0 else None
            record_step(write, sensors, images)
            drive(images)
            if images:
                frames += 1
        for _ in range(round(TAIL / DT) + 1):
            record_step(write, sensors, None)
            world.drive_as_expert()
    return frames

"""Writes a simulated drive as an ordinary bag, with objects and map."""

from collections.abc import Mapping
from pathlib import Path

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS, Write, write_bag
from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.world import World
from drivor_ros.world.motion import DT

TAIL = 5.0  # [s] without cameras at the end, so that every frame has its future


def record_step(write: Write, sensors: Sensors, images: Mapping[str, Image] | None) -> None:
    first = [sensors.map(bag_type), *sensors.start(bag_type)] if sensors.world.step == 0 else []
    cameras = sensors.cameras(bag_type, images or {}, jpeg=True)
    for role, message in *first, sensors.odometry(bag_type), sensors.detections(bag_type), *cameras:
        write(DEFAULT_TOPICS[role], sensors.world.stamp, message)


def record_expert(
    seed: int,
    folder: Path,
    seconds: float,
    rate: float,
    rig: Mapping[str, Camera],
    density: float,
    rough: bool = False,
) -> None:
    world = World(seed, seconds + TAIL, density, rough=rough)
    sensors, every = Sensors(world, rig), max(round(1 / rate / DT), 1)
    with write_bag(folder / f"seed_{seed:05}") as write:
        while world.step <= world.steps:
            due = world.step % every == 0 and world.step < round(seconds / DT)
            record_step(write, sensors, sensors.photograph() if due else None)
            world.drive_as_expert()

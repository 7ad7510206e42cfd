"""Writes a simulated drive as an ordinary bag, with objects, signals and the map."""

from collections.abc import Callable, Mapping
from pathlib import Path

from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS, Write, write_bag
from drivor_ros.core.arrays import Image
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.trial import Trial
from drivor_ros.sim.wanderer import Wanderer
from drivor_ros.sim.world import World
from drivor_ros.world.motion import DT, SPEED

TAIL = 5.0  # [s] without cameras at the end, so that every frame has its future
_PATIENCE = 3.0  # [s] of standing for no reason, then the expert takes over
_TAKEOVER = 3.0  # [s]


def record_step(write: Write, sensors: Sensors, images: Mapping[str, Image] | None) -> None:
    first = [sensors.map(bag_type), *sensors.start(bag_type)] if sensors.world.step == 0 else []
    always = sensors.odometry(bag_type), sensors.detections(bag_type), sensors.signals(bag_type)
    frame = []
    if images:
        frame = [*sensors.cameras(bag_type, images, jpeg=True), sensors.demonstrations(bag_type)]
    for role, message in *first, *always, *frame:
        write(DEFAULT_TOPICS[role], sensors.world.stamp, message)


def record_drive(seed: int, trial: Trial, folder: Path, rate: float = 10.0) -> int:
    """Until the goal or the trial's end. Returns the number of frames."""
    world = trial.world(seed)
    sensors, every = Sensors(world, trial.rig), max(round(1 / rate / DT), 1)
    drive, frames = _driver(trial, sensors), 0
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


def _driver(trial: Trial, sensors: Sensors) -> Callable[[Mapping[str, Image] | None], None]:
    if trial.driver == "planner":
        return _NetworkDriver(trial, sensors).drive
    drive = (
        Wanderer(sensors.world).drive if trial.driver == "rough" else sensors.world.drive_as_expert
    )
    return lambda _: drive()


class _NetworkDriver:
    """The network at the wheel, with the expert beside it."""

    def __init__(self, trial: Trial, sensors: Sensors) -> None:
        from drivor_ros.network.engine import shared_engine
        from drivor_ros.sim.local_link import LocalLink

        self._link = LocalLink(sensors, shared_engine(trial.settings), trial.settings)
        self._world: World = sensors.world
        self._stalled, self._helped = 0.0, 0.0  # [s] so far, and still to come

    def drive(self, images: Mapping[str, Image] | None) -> None:
        world = self._world
        stalls = world.state[SPEED] < 0.3 and world.expert_stop() > 5
        self._stalled = self._stalled + DT if stalls else 0.0
        self._helped = _TAKEOVER if self._stalled > _PATIENCE else self._helped - DT
        self._link.plan(images or {})
        if self._helped > 0:
            world.drive_as_expert()
        else:
            self._link.move()

"""Who is at the wheel while a drive is recorded or learnt from."""

from collections.abc import Callable, Mapping

from drivor_ros.core.arrays import Image
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.trial import Trial
from drivor_ros.sim.wanderer import Wanderer
from drivor_ros.sim.world import World
from drivor_ros.world.motion import DT, SPEED

_PATIENCE = 3.0  # [s] of standing for no reason, then the expert takes over
_TAKEOVER = 3.0  # [s]


def chauffeur_for(trial: Trial, sensors: Sensors) -> Callable[[Mapping[str, Image] | None], None]:
    """Each call moves the world on by one step. It is given the images, if there are new ones."""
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

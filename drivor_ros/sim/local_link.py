"""The node's pipeline at the wheel of the simulated car, without ROS."""

from collections.abc import Mapping

from drivor_ros.bags.types import bag_type
from drivor_ros.core.arrays import Image
from drivor_ros.core.geometry import flatten, to_parent
from drivor_ros.core.problems import Refusal
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.collector import Capture, Collector
from drivor_ros.inputs.observer import Observer
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.inference import propose
from drivor_ros.pipeline.supervisor import Supervisor
from drivor_ros.planning.plan import Plan
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import Sensors


class LocalLink:
    """It gets the messages that the node would, and nothing else of the world."""

    def __init__(
        self, sensors: Sensors, engine: Engine, settings: Settings, *, calibrated: bool = True
    ) -> None:
        self._sensors, self._engine = sensors, engine
        rig, size = engine.checkpoint.rig, engine.checkpoint.network.architecture.image_size
        self._collector, self._observer = (
            Collector(settings, list(rig)),
            Observer(settings, rig, size),
        )
        self._supervisor = Supervisor(settings, self._collector)
        for role, message in sensors.start(bag_type):
            if calibrated or role in ("route", "odometry"):
                self._collector.add(role, message, sensors.world.stamp)

    def set_style(self, style: str) -> None:
        self._supervisor.settings = self._supervisor.settings.updated({"style": style})

    def drive(self, images: Mapping[str, Image]) -> Plan | None:
        """Plan on these images, and move the world on by one step."""
        sensors, world = self._sensors, self._sensors.world
        used = {name: images[name] for name in self._engine.checkpoint.rig}
        for role, message in (
            sensors.odometry(bag_type),
            *sensors.cameras(bag_type, used, jpeg=False),
        ):
            for outcome in self._collector.add(role, message, world.stamp):
                try:
                    if isinstance(outcome, Capture):
                        observation, settings = (
                            self._observer.observe(outcome),
                            self._supervisor.settings,
                        )
                        proposals = propose(
                            self._engine, observation, settings, outcome.ego.yaw_rate, outcome.stamp
                        )
                        self._supervisor.accept(outcome, proposals, world.stamp)
                    else:
                        self._supervisor.drop(outcome.problem)
                except Refusal as refusal:
                    self._supervisor.drop(refusal.problem)
        self._supervisor.review(world.stamp)
        if (standing := self._supervisor.standing) is None:
            world.drive_along(None)
            return None
        path = to_parent(flatten(standing.capture.ego.pose), standing.plan.trajectory.poses)
        world.drive_along(path, (world.stamp - standing.capture.stamp) / SECOND)
        return standing.plan

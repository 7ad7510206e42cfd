"""Schedules the pipeline in lock-step with the simulated car, without ROS."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping

from drivor_ros.bags.types import bag_type
from drivor_ros.core.arrays import Image
from drivor_ros.core.geometry import flatten, to_parent
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job, Publication
from drivor_ros.planning.plan import Plan
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import Published, Sensors


class LocalLink:
    """The planner gets the messages that the node would, and nothing else of the world.

    The map, the objects and the signals are among those if the settings name an objects topic.
    """

    def __init__(
        self,
        sensors: Sensors,
        engine: Engine,
        settings: Settings,
        *,
        calibrated: bool = True,
        delay: float = 0.0,
        listener: Callable[[Published], None] | None = None,
    ) -> None:
        """The network takes `delay` [s] for a frame. The `listener` hears each message too."""
        self._delay, self._listener = nanoseconds(delay), listener
        self._running: deque[Job] = deque()
        self._sensors, self._engine = sensors, engine
        self.pipeline = Pipeline(settings, engine.checkpoint.info)
        self.published: list[Publication] = []
        if settings.objects.topic:
            self._send([sensors.map(bag_type)])
        first = sensors.start(bag_type)
        self._send(each for each in first if calibrated or each[0] in ("route", "odometry"))

    def set_style(self, style: str) -> None:
        settings = self.pipeline.settings.updated({"style": style})
        state = self.pipeline.state(self._sensors.world.stamp)
        if change := self.pipeline.change_settings(settings, state):
            self.published.append(change)

    def drive(self, images: Mapping[str, Image]) -> Plan | None:
        """Plan on these images, and move the world on by one step. A camera may be missing."""
        self.plan(images)
        return self.move()

    def plan(self, images: Mapping[str, Image]) -> None:
        sensors, cameras = self._sensors, self._engine.checkpoint.info.cameras
        used = {name: image for name, image in images.items() if name in cameras}
        self._send([sensors.odometry(bag_type)])
        if self.pipeline.settings.objects.topic:
            self._send([sensors.objects(bag_type), sensors.signals(bag_type)])
        self._send(sensors.cameras(bag_type, used, jpeg=False))

    def move(self) -> Plan | None:
        world = self._sensors.world
        if (standing := self.pipeline.supervisor.drivable) is None:
            world.brake()
            return None
        path = to_parent(flatten(standing.capture.ego.pose), standing.plan.trajectory.poses)
        world.drive_along(path, (world.stamp - standing.capture.stamp) / SECOND)
        return standing.plan

    def _send(self, messages: Iterable[Published]) -> None:
        now = self._sensors.world.stamp
        for role, message in messages:
            if self._listener:
                self._listener((role, message))
            jobs, state = self.pipeline.receive(role, message, now), self.pipeline.state(now)
            changes = [self.pipeline.review(state)]
            for job in jobs:
                self.pipeline.observe(job, self._engine)
                self.pipeline.infer(job, self._engine)
                job.release_images()
                self._running.append(job)
            # Not before the last message of a step, so that a delayed choice has its objects.
            while jobs and self._running and self._running[0].stamp + self._delay <= now:
                changes.append(self.pipeline.finish(self._running.popleft(), state))
            self.published += filter(None, changes)

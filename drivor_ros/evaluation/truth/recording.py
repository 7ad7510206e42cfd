"""A bag's frames as the node would see them, each with what happened next."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from drivor_ros.bags.playback import find_topics, play
from drivor_ros.bags.reader import Bag
from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import flatten, planar, rigid, to_parent, xyz
from drivor_ros.core.observation import Command
from drivor_ros.core.problems import Problem, Refusal
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.errors import BagError, InputError
from drivor_ros.evaluation.truth.driven import DrivenPath, Stretch
from drivor_ros.inputs.channels import COMMAND_TYPE, IMAGE_TYPES, ODOMETRY, Channel, channels
from drivor_ros.inputs.collector import Capture, Collector, Outcome
from drivor_ros.inputs.objects import OBJECT_TYPES, read_objects
from drivor_ros.pipeline.supervisor import Supervisor
from drivor_ros.settings.schema import Settings
from drivor_ros.world.map_files import read_map, read_map_message
from drivor_ros.world.road_map import RoadMap
from drivor_ros.world.scene import Scene
from drivor_ros.world.tracks import Tracks

Result = TypeVar("Result")
FUTURE_TIMES = np.arange(1, 11) * 0.5  # [s]
_OBJECT_WAIT = 7 * SECOND  # for the objects of a frame's next 5 s
_TRANSFORM_AGE = 5 * SECOND


@dataclass(frozen=True)
class Window:
    """Which front frames to take. Times are seconds from the first."""

    start: float = 0.0
    end: float = math.inf
    rate: float = math.inf  # [Hz] at most

    def share(self, duration: float, frames: int) -> int:
        """About how many it takes of `frames` that span `duration` seconds."""
        span = max(min(self.end, duration) - self.start, 0) + 1e-3
        return round(span * min(self.rate, frames / (duration + 1e-3)))


@dataclass
class Frame(Generic[Result]):
    number: int  # among those in the window
    stamp: int  # [ns]
    time: float  # [s] from the bag's first frame; it goes on through a loop
    problem: Problem | None = None  # why it has no result
    capture: Capture | None = None  # without its images
    result: Result | None = None
    stretch: Stretch | None = None
    future: Floats | None = None  # (10, 3) at FUTURE_TIMES, in the car's frame; NaN where unknown
    scene: Scene | None = None


class Recording:
    """With no cameras in the bag but objects, each message of those counts as a frame."""

    def __init__(
        self, bag: Bag, settings: Settings, cameras: Sequence[str], *, needs_images: bool = False
    ) -> None:
        self.bag, self._settings = bag, settings
        self.notes: set[str] = set()
        wanted = channels(settings, cameras)
        objects = self._find_objects()
        self.has_images = (
            needs_images or not objects or bool({*bag.types.values()} & {*IMAGE_TYPES})
        )
        self._cameras = cameras if self.has_images else ["front"]
        self.topics = find_topics(bag, wanted if self.has_images else channels(settings, []))
        if objects:
            self.topics = {"objects": objects, "front": objects} | self.topics
        self.map = self._find_map()
        self._driven = DrivenPath(play(bag, {ODOMETRY: self.topics[ODOMETRY]}), settings)

    @staticmethod
    def check(bag: Bag, settings: Settings) -> None:
        """Raises a `BagError` for a bag that no network could plan on. It is quick."""
        kinds = {*bag.types.values()}
        if kinds & {*IMAGE_TYPES} or not kinds & {*OBJECT_TYPES}:
            find_topics(bag, channels(settings, ["front"]))

    def frames(
        self, process: Callable[[Capture], Result], window: Window, wanted: Callable[[int], bool]
    ) -> Iterator[Frame[Result]]:
        """Those in `window` whose number is `wanted`. `process` may raise a `Refusal`."""
        collector = Collector(self._settings, self._cameras)
        for role in self.topics:
            collector.announce(role)
        supervisor, clock = Supervisor(self._settings, collector), _Clock(window)
        tracks, epoch = Tracks(), 0
        waiting: deque[tuple[Frame[Result], Floats | None]] = deque()

        def take(outcome: Outcome, now: int) -> None:
            if (number := clock.tick(outcome.stamp, epoch)) is None or not wanted(number):
                return
            frame: Frame[Result] = Frame(number, outcome.stamp, clock.time)
            if not isinstance(outcome, Capture):
                frame.problem = outcome.problem
                waiting.append((frame, None))
                return
            frame.stretch = self._driven.stretch(collector.health[ODOMETRY].received, outcome.stamp)
            outcome = self._with_command(outcome, frame.stretch)
            frame.capture = replace(outcome, images={})
            try:
                supervisor.admit(outcome, now)
                frame.result = process(outcome)
            except Refusal as refusal:
                frame.problem = refusal.problem
            waiting.append((frame, self._to_map(outcome, collector)))

        now = 0
        for role, message, now in play(self.bag, self.topics):
            if role == "objects":
                self._add_objects(message, collector, tracks)
                continue
            outcomes = collector.add(role, message, now)
            if collector.epoch != epoch:
                while waiting:
                    yield self._complete(*waiting.popleft(), tracks)
                tracks, epoch = Tracks(), collector.epoch
            for outcome in outcomes:
                take(outcome, now)
            wait = _OBJECT_WAIT if "objects" in self.topics else 0
            reached = collector.health[ODOMETRY].stamp or 0  # on the stamps' own clock
            while waiting and abs(reached - waiting[0][0].stamp) >= wait:
                yield self._complete(*waiting.popleft(), tracks)
            tracks.forget_before(reached - 2 * _OBJECT_WAIT)
            if clock.time > window.end and not waiting:
                return
        for outcome in collector.flush():
            take(outcome, now)
        while waiting:
            yield self._complete(*waiting.popleft(), tracks)

    def _find_objects(self) -> str | None:
        if name := self._settings.objects.topic:
            channel = Channel("objects", name, OBJECT_TYPES, required=True)
            return find_topics(self.bag, [channel])["objects"]
        found = [topic for topic, kind in self.bag.types.items() if kind in OBJECT_TYPES]
        if len(found) > 1:
            raise BagError(f"{' and '.join(found)} each hold objects; choose with `objects.topic`")
        return found[0] if found else None

    def _find_map(self) -> RoadMap | None:
        settings = self._settings.map
        if settings.file:
            return read_map(Path(settings.file).expanduser(), settings.projection)
        topic = find_topics(self.bag, [Channel("map", settings.topic, (COMMAND_TYPE,))]).get("map")
        first = next(self.bag.messages([topic]), None) if topic else None
        return read_map_message(first.content, first.topic) if first else None

    def _with_command(self, capture: Capture, stretch: Stretch | None) -> Capture:
        if "route" in self.topics or "command" in self.topics or stretch is None:
            return capture
        self.notes.add("There is no route or command, so commands come from the path driven")
        try:
            command = stretch.command(capture.stamp, flatten(capture.ego.pose))
        except InputError:  # the car reverses
            command = Command.UNKNOWN
        return replace(capture, command=command, command_source="driven")

    def _to_map(self, capture: Capture, collector: Collector) -> Floats | None:
        """The odometry's frame as a pose (3,) on the map."""
        if self.map is None:
            return None
        frames = self._settings.map.frame or capture.ego.frame, capture.ego.frame
        link = collector.transforms.lookup(*frames, capture.stamp, _TRANSFORM_AGE)
        if link is None:
            self.notes.add(
                "No transform links the map's frame {} to {}: see `map.frame`".format(*frames)
            )
        return None if link is None else flatten(link)

    def _add_objects(self, message: Any, collector: Collector, tracks: Tracks) -> None:
        if not collector.odometry.samples:
            return
        latest, stamp, frame = (
            collector.odometry.samples[-1],
            stamp_of(message),
            message.header.frame_id,
        )
        link = collector.transforms.lookup(latest.frame, frame, stamp, _TRANSFORM_AGE)
        mount = collector.transforms.lookup(latest.child_frame, frame, stamp, max_age=0)
        if mount is not None and frame != latest.frame:
            # On the car: its interpolated pose is better than TF's latest.
            received = collector.health[ODOMETRY].received
            stretch = self._driven.stretch(received, stamp)
            if stretch is None:
                return
            offset = rigid(np.eye(3), xyz(self._settings.odometry.offset))
            link = planar(*stretch.poses(stamp, np.zeros(1))[0]) @ offset @ mount
        if link is None:
            self.notes.add(f"No transform links the objects' frame {frame} to {latest.frame}")
        else:
            tracks.add(stamp, read_objects(message), link)

    def _complete(
        self, frame: Frame[Result], to_map: Floats | None, tracks: Tracks
    ) -> Frame[Result]:
        if frame.capture is None or frame.stretch is None or frame.problem:
            return frame
        ego, stretch = frame.capture.ego, frame.stretch
        frame.future = stretch.future(frame.stamp, FUTURE_TIMES)
        pose, way = flatten(ego.pose), stretch.around(frame.stamp)
        objects = tracks.objects(frame.stamp, pose[:2], reach=60 + 5 * abs(ego.velocity[0]))
        road = None
        if self.map and to_map is not None:
            pose, way = to_parent(to_map, pose), to_parent(to_map, way)
            objects = objects and objects._replace(poses=to_parent(to_map, objects.poses))
            road = self.map.road(pose[:2], way)
            if not road.drivable.near(pose[:2], 10.0).any():
                self.notes.add("The car leaves the map: check `map.frame` and `map.projection`")
                road = None
        motion = ego.velocity[0], ego.acceleration[0]
        frame.scene = Scene(pose, *motion, way[:, :2].copy(), objects, road)
        return frame


class _Clock:
    """Numbers the frames that fall in a window, by their stamps alone."""

    def __init__(self, window: Window) -> None:
        self.time = 0.0
        self._window = window
        self._elapsed = 0  # [ns]
        self._latest: tuple[int, int] | None = None  # stamp, epoch
        self._slot = -1
        self._count = 0

    def tick(self, stamp: int, epoch: int) -> int | None:
        latest, latest_epoch = self._latest or (stamp, epoch)
        if stamp >= latest or epoch != latest_epoch:
            self._elapsed += max(stamp - latest, 0)
            self.time, self._latest = self._elapsed / SECOND, (stamp, epoch)
        if not self._window.start <= self.time <= self._window.end:
            return None
        if self._window.rate < math.inf:
            # A frame that jitter makes a little early still takes its slot.
            slot = int((self.time - self._window.start + 0.02) * self._window.rate)
            if slot == self._slot:
                return None
            self._slot = slot
        self._count += 1
        return self._count - 1

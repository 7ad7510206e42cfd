"""Plays a bag to the pipeline, and gives each frame what happened next."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from drivor_ros.bags.playback import find_topics, play
from drivor_ros.bags.reader import Bag
from drivor_ros.core.geometry import flatten
from drivor_ros.core.observation import Command
from drivor_ros.core.problems import Cause
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import BagError, InputError
from drivor_ros.evaluation.truth.driven import DrivenPath
from drivor_ros.evaluation.truth.scenes import Frame, SceneBuilder
from drivor_ros.evaluation.truth.signals import SignalLog
from drivor_ros.evaluation.truth.window import FrameCounter, Window
from drivor_ros.inputs.capture import InputState
from drivor_ros.inputs.channels import (
    IMAGE_TYPES,
    OBJECT_TYPES,
    ODOMETRY,
    Channel,
    channels,
)
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job
from drivor_ros.settings.schema import Settings
from drivor_ros.world.maps.files import read_map_text
from drivor_ros.world.road_map import RoadMap
from drivor_ros.world.tracks import Tracks

Kept = TypeVar("Kept")
_OBJECT_WAIT = 7 * SECOND  # for the objects of a frame's next 5 s
_FRONT_ALONE = CheckpointInfo(architecture=Architecture(cameras=("front",)))


class Step(NamedTuple):
    """What one message brought about."""

    state: InputState | None  # None past the window's end
    begun: list[Frame]  # whose jobs are now the reader's to run
    completed: list[Frame]  # whose future and scene are now known


def _every_frame(number: int) -> bool:
    return True


class Recording:
    """With no cameras in the bag but objects, each message of those counts as a frame."""

    def __init__(
        self,
        bag: Bag,
        settings: Settings,
        checkpoint: CheckpointInfo,
        *,
        needs_images: bool = False,
    ) -> None:
        self.bag, self._settings = bag, settings
        self.notes: set[str] = set()
        objects = self._find_objects()
        any_images = any(kind in IMAGE_TYPES for kind in bag.types.values())
        self.has_images = needs_images or any_images or not objects
        cameras = checkpoint.cameras if self.has_images else ()
        self.topics = find_topics(bag, channels(settings, cameras))
        if objects:
            self.topics = {"objects": objects, "front": objects} | self.topics
        self.pipeline = Pipeline(settings, checkpoint if self.has_images else _FRONT_ALONE)
        for role in self.topics:
            self.pipeline.announce(role)
        self.road_map = self._find_map()
        driven = DrivenPath(play(bag, {ODOMETRY: self.topics[ODOMETRY]}), settings)
        self._scenes = SceneBuilder(
            self.pipeline.collector, driven, self.road_map, has_objects=bool(objects)
        )

    def steps(self, window: Window, wanted: Callable[[int], bool] = _every_frame) -> Iterator[Step]:
        """Plays the bag, once. Only the frames whose number is `wanted` are completed."""
        counter, epoch, now = FrameCounter(window), 0, 0
        wait = _OBJECT_WAIT if self.topics.keys() & {"objects", "signals"} else 0
        waiting: deque[Frame] = deque()
        for role, message, now in play(self.bag, self.topics):
            if role == "objects":
                self._scenes.add_objects(message)
                if not self._settings.objects.topic:  # those found by their type only score
                    continue
            jobs, state = self.pipeline.receive(role, message, now), self.pipeline.state(now)
            if role == "signals":
                self._scenes.signals.add(now, state.world.signals or {})
            completed = []
            if state.epoch != epoch:  # what follows is no future of the frames that wait
                completed = [self._complete(waiting.popleft()) for _ in range(len(waiting))]
                self._scenes.tracks, self._scenes.signals = Tracks(), SignalLog()
                epoch = state.epoch
            begun = self._begin(jobs, counter, epoch)
            waiting.extend(frame for frame in begun if wanted(frame.number))
            reached = state.stamps[ODOMETRY]  # on the stamps' own clock
            while waiting and abs(reached - waiting[0].job.stamp) >= wait:
                completed.append(self._complete(waiting.popleft()))
            self._scenes.tracks.forget_before(reached - 2 * _OBJECT_WAIT)
            self._scenes.signals.forget_before(reached - 2 * _OBJECT_WAIT)
            is_past_the_end = counter.time > window.end
            yield Step(None if is_past_the_end and not begun else state, begun, completed)
            if is_past_the_end and not waiting:
                return
        begun = self._begin(self.pipeline.flush(now), counter, epoch)
        waiting.extend(frame for frame in begun if wanted(frame.number))
        state_at_the_end = self.pipeline.state(now) if begun else None
        yield Step(state_at_the_end, begun, [self._complete(frame) for frame in waiting])

    def frames(
        self,
        keep: Callable[[Job], Kept],
        window: Window,
        wanted: Callable[[int], bool] = _every_frame,
    ) -> Iterator[tuple[Frame, Kept]]:
        """Without the network: each frame, with what `keep` took from its observed job."""
        kept: dict[int, Kept] = {}
        for step in self.steps(window, wanted):
            for frame in step.begun:
                if wanted(frame.number):
                    if self.has_images:
                        self.pipeline.observe(frame.job)
                    kept[frame.number] = keep(frame.job)
                    frame.job.release_images()
            for frame in step.completed:
                yield frame, kept.pop(frame.number)

    def _begin(self, jobs: list[Job], counter: FrameCounter, epoch: int) -> list[Frame]:
        frames = []
        for job in jobs:
            if (number := counter.tick(job.stamp, epoch)) is not None:
                frames.append(frame := Frame(number, counter.time, job))
                self._scenes.begin(frame)
                if not self.topics.keys() & {"route", "command"}:
                    self._command_by_the_path_driven(frame)
        return frames

    def _complete(self, frame: Frame) -> Frame:
        self._scenes.complete(frame)
        return frame

    def _command_by_the_path_driven(self, frame: Frame) -> None:
        job = frame.job
        if job.capture is None or frame.stretch is None:
            return
        self.notes.add("There is no route or command, so commands come from the path driven")
        try:
            pose, least_turn = flatten(job.capture.ego.pose), job.settings.route.least_turn
            command = frame.stretch.command(job.stamp, pose, least_turn)
        except InputError:  # the car reverses
            command = Command.UNKNOWN
        job.capture = replace(job.capture, command=command, command_source="driven")
        job.warnings = [warning for warning in job.warnings if warning.cause != Cause.NO_INTENT]

    def _find_objects(self) -> str | None:
        if name := self._settings.objects.topic:
            channel = Channel("objects", name, OBJECT_TYPES, required=True)
            return find_topics(self.bag, [channel])["objects"]
        found = [topic for topic, kind in self.bag.types.items() if kind in OBJECT_TYPES]
        if len(found) > 1:
            raise BagError(f"{' and '.join(found)} each hold objects; choose with `objects.topic`")
        return found[0] if found else None

    def _find_map(self) -> RoadMap | None:
        """For scoring, a map on a topic serves the frames before its message too."""
        if viewer := self.pipeline.collector.surroundings.map.viewer:
            return viewer.road_map
        first = (
            next(self.bag.messages([self.topics["map"]]), None) if "map" in self.topics else None
        )
        return read_map_text(first.content.data, self._settings.map.projection) if first else None

"""Takes every input message, and ends each front frame as a capture or a drop."""

from collections.abc import Sequence
from typing import Any

from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, frame_of, nanoseconds, stamp_of
from drivor_ros.errors import InputError
from drivor_ros.inputs.acceleration import MeasuredAcceleration
from drivor_ros.inputs.calibration import Calibration, calibrate
from drivor_ros.inputs.camera_feed import CameraFeed
from drivor_ros.inputs.capture import Capture, InputState
from drivor_ros.inputs.channels import INFO_SUFFIX, ODOMETRY
from drivor_ros.inputs.checks.swapped import check_frames, check_names
from drivor_ros.inputs.ego import LEAST_HISTORY, EgoState, ego_state
from drivor_ros.inputs.health import StreamHealth
from drivor_ros.inputs.intent import Intent
from drivor_ros.inputs.odometry import OdometryHistory, read_odometry
from drivor_ros.inputs.routes import Routes
from drivor_ros.inputs.surroundings import SURROUNDING_ROLES, Surroundings
from drivor_ros.inputs.sync import FRONT, Dropped, FrameSet, Synchroniser
from drivor_ros.inputs.timeline import Stamped, Timeline, refuse_if_ahead
from drivor_ros.inputs.transforms import TransformTree
from drivor_ros.settings.schema import Settings

_LATE_OR_LOOPED = nanoseconds(0.3)  # a message less far behind its stream is merely late
_CALIBRATION_WAIT = 2 * SECOND
_MAX_LOSS = 0.05  # of a camera's frames, before a warning


Outcome = Capture | Dropped


class Collector:
    """`now` is always ROS time in nanoseconds: the node's clock, or a bag's."""

    def __init__(self, settings: Settings, cameras: Sequence[str]) -> None:
        self._settings = settings
        self._cameras = cameras
        self.health = {name: StreamHealth() for name in (*cameras, ODOMETRY)}
        self.transforms = TransformTree()
        self.surroundings = Surroundings(settings, self.transforms)
        self._routes = Routes(self.surroundings.map)
        self.intent = Intent(settings, self.transforms, self._routes)
        self.acceleration = MeasuredAcceleration(settings)
        self.epoch = 0  # counts jumps in time and place, each of which voids all earlier plans
        self.discontinuity = Problem(Cause.TIME_WENT_BACK, "never")  # the latest such jump
        self._timeline = Timeline(self.health, _LATE_OR_LOOPED)
        self._feeds = {name: CameraFeed(name, settings) for name in cameras}
        self._announced: set[str] = set()
        self._heard: set[str] = set()
        self._first_frame: int | None = None
        self._forget_the_past()

    def announce(self, role: str) -> None:
        """This role has a publisher. The first frames wait for an announced calibration or map."""
        if role.endswith(INFO_SUFFIX) or role in ("tf_static", "map"):
            self._announced.add(role)
        elif role == "signals":
            self.surroundings.signals.has_a_topic = True

    def add(self, role: str, message: Any, now: int, age: int = 0) -> list[Outcome]:
        return [*self.take(role, message, now, age), *self.resolve(now)]

    def take(self, role: str, message: Any, now: int, age: int = 0) -> list[Dropped]:
        """The first half of `add`: keeps the message, and returns the frames that it spoils."""
        self._heard.add(role)
        ended: list[Dropped] = []
        if role in self.health:
            ended += self._add_stamped(role, message, now)
            self.surroundings.objects.add_what_waited(self.odometry, now)
        elif role in ("tf", "tf_static"):
            self.transforms.add(message, static=role == "tf_static")
        elif role == "route":
            self._routes.add_route(message)
        elif role == "goal":
            self._routes.add_goal(message)
        elif role in SURROUNDING_ROLES:
            self.surroundings.add(role, message, self.odometry, now - age)
        elif role == "command":
            self.intent.add_command(message, now - age)
        elif role == "acceleration":
            self.acceleration.add(message)
        elif role.removesuffix(INFO_SUFFIX) in self._feeds:
            self._feeds[role.removesuffix(INFO_SUFFIX)].info = message
        return [self._explained(each) for each in ended]

    def resolve(self, now: int) -> list[Outcome]:
        """The second half: ends the front frames that need wait no longer."""
        matches = self._sync.resolve(*self._known_until())
        ended = [self._capture(m, now) if isinstance(m, FrameSet) else m for m in matches]
        return [self._explained(each) if isinstance(each, Dropped) else each for each in ended]

    def likely_next(self) -> list[Stamped]:
        """The pictures that the next capture will probably hold, as far as they have come."""
        return self._sync.likely_next()

    def flush(self) -> list[Dropped]:
        """Stop waiting: end the front frames that are not complete."""
        problem = Problem(Cause.INPUT_STOPPED, "the rest of this frame's inputs never came")
        dropped = [*self._sync.abandon(problem), *self._reject(self._timeline.release())]
        return [self._explained(each) for each in dropped]

    def state(self, now: int) -> InputState:
        samples = self.odometry.samples
        return InputState(
            now=now,
            stamps={name: health.stamp or 0 for name, health in self.health.items()},
            problem=self.problem(now),
            epoch=self.epoch,
            discontinuity=self.discontinuity,
            frame=samples[-1].frame if samples else "",
            correction=self.odometry.correction,
            world=self.surroundings.state(self.odometry, now),
        )

    def warnings(self, now: int) -> list[Problem]:
        """What is wrong with the inputs, although frames can be planned on."""
        found = [
            self.acceleration.problem,
            *self.surroundings.map_warnings,
            *map(self.lost_frames, self._cameras),
        ]
        return [*self.intent.warnings(now), *(problem for problem in found if problem)]

    def lost_frames(self, name: str) -> Problem | None:
        if name == ODOMETRY or (loss := self.health[name].loss) <= _MAX_LOSS:
            return None
        return Problem(Cause.FRAMES_LOST, f"{loss:.0%} of {name}")

    def problem(self, now: int) -> Problem | None:
        """What keeps frames from being completed at all."""
        streams = self.health.items()
        # A lone refused message does not matter while the stream around it is alive.
        silent = {name: health for name, health in streams if self.is_silent(name, now)}
        if refused := [health.problem for health in silent.values() if health.problem]:
            return refused[0]
        if unheard := [name for name, health in silent.items() if health.arrival is None]:
            return Problem(Cause.NO_INPUT, ", ".join(unheard))
        if silent:
            ages = (f"{n} for {(now - (h.arrival or 0)) / SECOND:.1f} s" for n, h in silent.items())
            return Problem(Cause.INPUT_STOPPED, ", ".join(ages))
        return None

    def is_silent(self, name: str, now: int) -> bool:
        arrival = self.health[name].arrival
        return arrival is None or now - arrival > nanoseconds(self._settings.input_timeout)

    def _forget_the_past(self) -> None:
        limits = self._settings.sync.tolerance, self._settings.input_timeout
        self._sync = Synchroniser(self._cameras, *map(nanoseconds, limits))
        self.odometry = OdometryHistory(self._settings.odometry)

    def _add_stamped(self, role: str, message: Any, now: int) -> list[Dropped]:
        health, feed = self.health[role], self._feeds.get(role)
        stamp = feed.stamp(message) if feed else stamp_of(message)
        try:
            payload = feed.add(message) if feed else read_odometry(message, stamp, self._settings)
            if payload is None:  # a video's parameters
                return []
            refuse_if_ahead(role, stamp, now, self._settings.sync.max_future)
        except Refusal as refusal:
            health.refuse(refusal.problem)
            return [Dropped(stamp, refusal.problem)] if role == FRONT else []

        health.received += 1
        admission = self._timeline.offer(Stamped(role, stamp, payload))
        dropped = self._reject(admission.rejected)
        if admission.went_back:
            self._begin_epoch(Problem(Cause.TIME_WENT_BACK, f"to {stamp / SECOND:.2f} s"))
            dropped += self._sync.abandon(self.discontinuity)
            self._forget_the_past()
            self.intent.restart(now)
        for accepted in admission.accepted:
            self.health[accepted.stream].accept(accepted.stamp, now)
            if accepted.stream != ODOMETRY:
                self._sync.add(accepted)
            elif jump := self.odometry.add(accepted.payload):
                self._begin_epoch(self._two_sources(accepted.stamp) or jump)
        return dropped

    def _begin_epoch(self, cause: Problem) -> None:
        self.epoch += 1
        self.discontinuity = cause
        self.surroundings.objects.forget()

    def _reject(self, messages: list[Stamped]) -> list[Dropped]:
        for message in messages:
            self.health[message.stream].rejected += 1
            if message.stream == ODOMETRY:
                self.odometry.compare(message.payload)
        problem = Problem(Cause.OUT_OF_STEP, "the front frame's stamp is repeated or late")
        return [Dropped(message.stamp, problem) for message in messages if message.stream == FRONT]

    def _explained(self, dropped: Dropped) -> Dropped:
        """A frame that waited in vain for an input whose messages are refused ends for that."""
        refused = [health.problem for health in self.health.values() if health.problem]
        if refused and dropped.problem.cause in (Cause.OUT_OF_STEP, Cause.INPUT_STOPPED):
            return Dropped(dropped.stamp, refused[0])
        return dropped

    def _two_sources(self, stamp: int) -> Problem | None:
        return (
            self.odometry.two_sources.problem(stamp) if self._settings.checks.two_sources else None
        )

    def _known_until(self) -> tuple[int | None, str]:
        """Up to when everything but the images is known, and what is awaited beyond."""
        if (front := self.health[FRONT].stamp) is not None:
            self._first_frame = front if self._first_frame is None else self._first_frame
            awaited = self._announced - self._heard
            if awaited and 0 <= front - self._first_frame < _CALIBRATION_WAIT:
                return None, ", ".join(sorted(awaited))
        samples = self.odometry.samples
        enough = samples and samples[-1].stamp - samples[0].stamp >= LEAST_HISTORY
        return samples[-1].stamp if enough else None, ODOMETRY

    def _capture(self, match: FrameSet, now: int) -> Outcome:
        for name, frame in match.frames.items():
            self.health[name].skew = frame.stamp - match.stamp
        images = {name: frame.payload for name, frame in match.frames.items()}
        try:
            if problem := self._two_sources(match.stamp):
                raise Refusal.of(problem)
            ego = ego_state(self.odometry, match.stamp, self._settings, self.acceleration)
            if ego.segment != self.odometry.samples[-1].segment:
                raise Refusal(Cause.LOCALISATION_JUMP, "just after this frame")
            guidance = self.intent.guidance(ego, match.stamp, now)
            frames = {name: frame_of(image) for name, image in images.items()}
            self._check_identities(frames, ego, match.stamp)
            calibrations = {n: self._calibrate(n, frames[n], ego, match.stamp) for n in images}
        except Refusal as refusal:
            return Dropped(match.stamp, refusal.problem)
        return Capture(
            stamp=match.stamp,
            images=images,
            calibrations=calibrations,
            ego=ego,
            command=guidance.command,
            command_source=guidance.source,
            epoch=self.epoch,
            correction=self.odometry.correction,
            image_stamps={name: frame.stamp for name, frame in match.frames.items()},
            to_the_goal=guidance.to_the_goal,
            route=guidance.route,
            map=self.surroundings.view_of_the_map(guidance, ego, match.stamp),
        )

    def _check_identities(self, frames: dict[str, str], ego: EgoState, stamp: int) -> None:
        feeds, checks = self._feeds.items(), self._settings.checks
        for feed in self._feeds.values():
            if checks.alternating and (problem := feed.alternation(stamp)):
                raise Refusal.of(problem)
        if checks.swapped:
            check_names("topic", {name: self._settings.cameras[name].topic for name in frames})
            infos = {name: frame_of(feed.info) for name, feed in feeds if feed.info}
            check_frames(frames, infos, self.transforms, ego.child_frame, stamp)

    def _calibrate(self, name: str, frame: str, ego: EgoState, stamp: int) -> Calibration:
        info = self._feeds[name].info
        try:
            return calibrate(
                name, frame, info, self.transforms, ego.child_frame, stamp, self._settings
            )
        except InputError as error:
            raise Refusal(Cause.BAD_CALIBRATION, f"{name}: {error}") from error

"""The objects topic: placed in the odometry's frame, predicted, and required to stay fresh."""

from typing import Any, NamedTuple

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import planar
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND, frame_of, stamp_of
from drivor_ros.errors import InputError
from drivor_ros.inputs.objects import read_objects
from drivor_ros.inputs.odometry import OdometryHistory
from drivor_ros.inputs.transforms import MAX_TRANSFORM_AGE, TransformTree
from drivor_ros.settings.schema import Settings
from drivor_ros.world.prediction import Prediction
from drivor_ros.world.tracks import Tracks

_MAX_OBJECTS = 5000


class KnownObjects(NamedTuple):
    stamp: int  # [ns]
    prediction: Prediction  # in the odometry's frame


class ObjectFeed:
    def __init__(self, settings: Settings, transforms: TransformTree) -> None:
        self._settings, self._transforms = settings, transforms
        self._tracks = Tracks()
        self._refusal: Problem | None = None  # of the latest message
        self._early: Any = None  # a message from before any odometry
        self.known: KnownObjects | None = None

    def add(self, message: Any, odometry: OdometryHistory, now: int) -> None:
        self._early = None if odometry.samples else message
        if self._early is None:
            try:
                self._accept(message, odometry, now)
                self._refusal = None
            except InputError as error:
                self._refusal = Problem(Cause.BAD_OBJECTS, str(error))

    def add_what_waited(self, odometry: OdometryHistory, now: int) -> None:
        if self._early is not None:
            self.add(self._early, odometry, now)

    def forget(self) -> None:
        """Time or the odometry has jumped, so what is known is void."""
        self._tracks, self.known = Tracks(), None

    def problem(self, now: int) -> Problem | None:
        """Why there must be no plan. A lone refused message does not matter."""
        if not self._settings.objects.topic:
            return None
        if self.known is None:
            return self._refusal or Problem(Cause.NO_INPUT, "objects")
        if (age := (now - self.known.stamp) / SECOND) > self._settings.objects.timeout:
            return self._refusal or Problem(Cause.INPUT_STOPPED, f"objects for {age:.1f} s")
        return None

    def _accept(self, message: Any, odometry: OdometryHistory, now: int) -> None:
        stamp = stamp_of(message)
        if (ahead := (stamp - now) / SECOND) > self._settings.sync.max_future:
            raise InputError(f"they are {ahead:.2f} s ahead of ROS time")
        if (age := -ahead) > self._settings.objects.timeout:
            raise InputError(f"they are {age:.2f} s old on arrival")
        if len(sightings := read_objects(message)) > _MAX_OBJECTS:
            raise InputError(f"there are over {_MAX_OBJECTS}")
        if broken := [sighting.name for sighting in sightings if not sighting.is_finite]:
            raise InputError(f"the pose or size of '{broken[0]:.40}' is not finite")
        # An empty message may well have no frame.
        frame = frame_of(message) if sightings else odometry.samples[-1].frame
        self._tracks.add(stamp, sightings, to_odometry(frame, stamp, self._transforms, odometry))
        self._tracks.forget_before(stamp - SECOND)
        self.known = KnownObjects(self._tracks.latest, self._tracks.prediction())


def to_odometry(
    frame: str, stamp: int, transforms: TransformTree, odometry: OdometryHistory
) -> Floats:
    """(4, 4) from the objects' `frame` at `stamp`, or an `InputError`."""
    latest = odometry.samples[-1]
    mount = transforms.lookup(latest.child_frame, frame, stamp, max_age=0)
    if mount is not None and frame != latest.frame:
        # On the car: its pose at that very time is better than TF's latest.
        nearest = min(odometry.covering(stamp, stamp), key=lambda each: abs(each.stamp - stamp))
        elapsed = (stamp - nearest.stamp) / SECOND
        forward, left, _ = nearest.linear * elapsed
        return nearest.pose @ planar(forward, left, nearest.angular[2] * elapsed) @ mount
    if (link := transforms.lookup(latest.frame, frame, stamp, MAX_TRANSFORM_AGE)) is None:
        raise InputError(f"no transform links the objects' frame {frame} to {latest.frame}")
    return link

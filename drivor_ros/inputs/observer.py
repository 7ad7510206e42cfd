"""Turns a capture into an Observation: the costly half of the inputs."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.observation import CAMERAS, Observation
from drivor_ros.core.problems import Cause, Problem, Refusal, Severity
from drivor_ros.errors import InputError
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.checks.glance import Glance
from drivor_ros.inputs.checks.pictures import PictureChecks
from drivor_ros.inputs.images import decode_message, has_lost_its_colour
from drivor_ros.inputs.rig import Fit, fit_camera
from drivor_ros.inputs.video.stream import VideoFrame, VideoInterruptedError
from drivor_ros.settings.schema import Settings

# The decoders and OpenCV release the interpreter's lock.
_POOL = ThreadPoolExecutor(len(CAMERAS), "decode")


class _View(NamedTuple):
    decoded: Image
    for_the_network: Image


class Observer:
    def __init__(
        self, settings: Settings, rig: Mapping[str, Camera], network_size: tuple[int, int]
    ) -> None:
        self._settings = settings
        self._rig = rig
        self._network_size = network_size
        self._fitted_to: dict[str, tuple[Calibration, tuple[int, int]]] = {}
        self._checks, self._epoch = PictureChecks(settings.checks, rig), 0
        self.fits: dict[str, Fit] = {}
        self.doubt: Problem | None = None  # what the latest pictures only suggest

    def observe(self, capture: Capture) -> tuple[Observation, list[Problem]]:
        """With its warnings. Raises a `Refusal` that names the camera at fault."""
        jobs = {name: _POOL.submit(self._view, name, capture) for name in self._rig}
        for job in jobs.values():
            job.exception()  # none may still be running when the next capture comes
        views = {name: job.result() for name, job in jobs.items()}
        for name in self._rig:
            if refusal := self.fits[name].refusal:
                raise Refusal.of(refusal)
        self._check(views, capture)
        images, ego = {name: view.for_the_network for name, view in views.items()}, capture.ego
        warnings = [*(self.fits[name].problem for name in self._rig), self.doubt]
        observation = Observation(images, ego.velocity, ego.acceleration, capture.command)
        return observation, [warning for warning in warnings if warning]

    def preview(self, capture: Capture) -> dict[str, Image]:
        """What the network would be shown, were nothing refused, as far as it can be decoded."""
        images = {}
        for name in self._rig:
            try:
                images[name] = self._view(name, capture).for_the_network
            except Refusal:
                continue
        return images

    def _view(self, name: str, capture: Capture) -> _View:
        image = self._decode(name, capture.images[name])
        calibration, size = capture.calibrations[name], (image.shape[1], image.shape[0])
        if self._fitted_to.get(name) != (calibration, size):
            self.fits[name] = fit_camera(
                name, calibration, size, self._rig[name], self._network_size, self._settings
            )
            self._fitted_to[name] = calibration, size
        warp = self.fits[name].warp
        return _View(image, warp(image) if warp else image)

    def _decode(self, name: str, message: Any) -> Image:
        description = getattr(message, "format", "")
        if self._settings.checks.colour and has_lost_its_colour(description):
            raise Refusal(Cause.COLOUR_LOST, f"{name} is '{description:.60}'")
        try:
            if isinstance(message, VideoFrame):
                return message.decode()
            return decode_message(message, self._settings.cameras[name].bits)
        except VideoInterruptedError as error:
            raise Refusal(Cause.VIDEO_INTERRUPTED, f"{name}: {error}") from error
        except InputError as error:
            raise Refusal(Cause.BAD_IMAGE, f"{name}: {error}") from error

    def _check(self, views: Mapping[str, _View], capture: Capture) -> None:
        if capture.epoch != self._epoch:
            self._checks = PictureChecks(self._settings.checks, self._rig)
            self._epoch = capture.epoch
        glances = {
            name: Glance.of(view.decoded, capture.image_stamps[name])
            for name, view in views.items()
        }
        problem = self._checks.update(glances, capture.stamp, capture.ego)
        if problem and problem.cause.severity == Severity.ERROR:
            self.doubt = None
            raise Refusal.of(problem)
        self.doubt = problem

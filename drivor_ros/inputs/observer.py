"""Turns a capture into an Observation: the costly half of the inputs."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import cv2

from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.observation import Observation
from drivor_ros.core.picture import Picture
from drivor_ros.core.problems import Cause, Problem, Refusal, Severity
from drivor_ros.core.stopwatch import timed
from drivor_ros.core.threads import camera_pool, usable_cores
from drivor_ros.core.view import View, develop, join_views, samples_of
from drivor_ros.core.warp import Warp
from drivor_ros.errors import InputError
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.checks.blank import is_judged_by_its_grain
from drivor_ros.inputs.checks.glance import Glance
from drivor_ros.inputs.checks.pictures import PictureChecks
from drivor_ros.inputs.images import has_lost_its_colour, read_message
from drivor_ros.inputs.rig import Fit, fit_camera
from drivor_ros.inputs.video.stream import VideoFrame, VideoInterruptedError
from drivor_ros.settings.schema import Settings

Look = Callable[[str, Picture, Warp | None], View]  # a back end's, which also encodes


class _Fitted(NamedTuple):
    calibration: Calibration
    size: tuple[int, int]
    fit: Fit


class _Seen(NamedTuple):
    view: View
    glance: Glance


class _Begun(NamedTuple):
    message: Any
    calibration: Calibration
    seen: Future[_Seen]


class Observer:
    """Only one call may run at a time."""

    def __init__(
        self, settings: Settings, rig: Mapping[str, Camera], network_size: tuple[int, int]
    ) -> None:
        self._settings = settings
        self._rig = rig
        self._network_size = network_size
        self._pool = camera_pool(usable_cores(settings.threads))
        if settings.threads:
            cv2.setNumThreads(usable_cores(settings.threads))
        self._fitted: dict[str, _Fitted] = {}
        self._ahead: dict[str, _Begun] = {}
        self._checks, self._epoch = PictureChecks(settings.checks, rig), 0
        self.doubt: Problem | None = None  # what the latest pictures only suggest

    @property
    def fits(self) -> dict[str, Fit]:
        return {name: self._fitted[name].fit for name in self._rig if name in self._fitted}

    def start_on(self, name: str, message: Any, stamp: int, look: Look) -> None:
        """Before its capture is complete, guessing that the calibration stays as it was."""
        earlier = self._ahead.get(name)
        if earlier and (earlier.message is message or not earlier.seen.done()):
            return
        if name not in self._fitted:
            return
        if isinstance(message, VideoFrame):  # after a wrong guess, its decoder could not go back
            return
        self._ahead[name] = self._begin(name, message, stamp, self._fitted[name].calibration, look)

    def observe(
        self, capture: Capture, look: Look | None = None
    ) -> tuple[Observation, list[Problem]]:
        """With its warnings. Raises a `Refusal` that names the camera at fault."""
        timings: dict[str, float] = {}
        with timed(timings, "waited"):
            jobs = {name: self._job_for(name, capture, look) for name in self._rig}
            wait(jobs.values())  # none may still be running when the next capture comes
        seen, fits = {name: job.result() for name, job in jobs.items()}, self.fits
        for fit in fits.values():
            if fit.refusal:
                raise Refusal.of(fit.refusal)
        self._check({name: each.glance for name, each in seen.items()}, capture)
        observation = Observation(
            images={name: each.view.image for name, each in seen.items()},
            velocity=capture.ego.velocity,
            acceleration=capture.ego.acceleration,
            command=capture.command,
            encoded=join_views([each.view for each in seen.values()], timings["waited"]),
        )
        warnings = [*(fit.problem for fit in fits.values()), self.doubt]
        return observation, [warning for warning in warnings if warning]

    def preview(self, capture: Capture) -> dict[str, Image]:
        """What the network would be shown, were nothing refused, as far as it can be decoded."""
        images = {}
        for name in self._rig:
            try:
                images[name] = self._job_for(name, capture, None).result().view.image
            except Refusal:
                continue
        return images

    def _job_for(self, name: str, capture: Capture, look: Look | None) -> Future[_Seen]:
        message, calibration = capture.images[name], capture.calibrations[name]
        if ahead := self._ahead.pop(name, None):
            if ahead.message is message and ahead.calibration == calibration:
                return ahead.seen
            wait([ahead.seen])  # so that the fit which stays is this capture's
        return self._begin(name, message, capture.image_stamps[name], calibration, look).seen

    def _begin(
        self, name: str, message: Any, stamp: int, calibration: Calibration, look: Look | None
    ) -> _Begun:
        seen = self._pool.submit(self._see, name, message, stamp, calibration, look)
        return _Begun(message, calibration, seen)

    def _see(
        self, name: str, message: Any, stamp: int, calibration: Calibration, look: Look | None
    ) -> _Seen:
        description = getattr(message, "format", "")
        if self._settings.checks.colour and has_lost_its_colour(description):
            raise Refusal(Cause.COLOUR_LOST, f"{name} is '{description:.60}'")
        try:
            picture = self._read(name, message)
            fit = self._fit(name, calibration, picture.size)
            if look and not fit.refusal:
                view = look(name, picture, fit.warp)
            else:
                view = develop(picture, fit.warp)
            glance = Glance.of(view.samples, stamp)
            if view.is_reduced and is_judged_by_its_grain(glance):
                glance = Glance.of(samples_of(picture.to_rgb()), stamp)
        except VideoInterruptedError as error:
            raise Refusal(Cause.VIDEO_INTERRUPTED, f"{name}: {error}") from error
        except InputError as error:
            raise Refusal(Cause.BAD_IMAGE, f"{name}: {error}") from error
        return _Seen(view, glance)

    def _read(self, name: str, message: Any) -> Picture:
        if isinstance(message, VideoFrame):
            return Picture.of(message.decode())
        return read_message(message, self._settings.cameras[name].bits)

    def _fit(self, name: str, calibration: Calibration, size: tuple[int, int]) -> Fit:
        known = self._fitted.get(name)
        if known and (known.calibration, known.size) == (calibration, size):
            return known.fit
        target = self._rig[name]
        fit = fit_camera(name, calibration, size, target, self._network_size, self._settings)
        self._fitted[name] = _Fitted(calibration, size, fit)
        return fit

    def _check(self, glances: Mapping[str, Glance], capture: Capture) -> None:
        if capture.epoch != self._epoch:
            self._checks = PictureChecks(self._settings.checks, self._rig)
            self._epoch = capture.epoch
        problem = self._checks.update(glances, capture.stamp, capture.ego)
        if problem and problem.cause.severity == Severity.ERROR:
            self.doubt = None
            raise Refusal.of(problem)
        self.doubt = problem

"""Turns a capture into an Observation: the costly half of the inputs."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from drivor_ros.core.arrays import Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.observation import CAMERAS, Observation
from drivor_ros.core.problems import Cause, Refusal, Severity
from drivor_ros.errors import InputError
from drivor_ros.inputs.calibration import Calibration
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.images import decode_message
from drivor_ros.inputs.rig import Fit, fit_camera
from drivor_ros.settings.schema import Settings

# The decoders and OpenCV release the interpreter's lock.
_POOL = ThreadPoolExecutor(len(CAMERAS), "decode")


class Observer:
    def __init__(
        self, settings: Settings, rig: Mapping[str, Camera], network_size: tuple[int, int]
    ) -> None:
        self._settings = settings
        self._rig = rig
        self._network_size = network_size
        self._fitted_to: dict[str, tuple[Calibration, tuple[int, int]]] = {}
        self.fits: dict[str, Fit] = {}

    def observe(self, capture: Capture) -> Observation:
        """Raises a `Refusal` that names the camera at fault."""
        jobs = {name: _POOL.submit(self._view, name, capture) for name in self._rig}
        for job in jobs.values():
            job.exception()  # none may still be running when the next capture comes
        images = {name: job.result() for name, job in jobs.items()}
        return Observation(images, capture.ego.velocity, capture.ego.acceleration, capture.command)

    def _view(self, name: str, capture: Capture) -> Image:
        try:
            image = decode_message(capture.images[name], self._settings.cameras[name].bits)
        except InputError as error:
            raise Refusal(Cause.BAD_IMAGE, f"{name}: {error}") from error
        calibration, size = capture.calibrations[name], (image.shape[1], image.shape[0])
        if self._fitted_to.get(name) != (calibration, size):
            self.fits[name] = fit_camera(
                name, calibration, size, self._rig[name], self._network_size, self._settings.rig
            )
            self._fitted_to[name] = calibration, size
        fit = self.fits[name]
        if fit.problem and fit.problem.cause.severity == Severity.ERROR:
            raise Refusal(fit.problem.cause, fit.problem.detail)
        return fit.warp(image) if fit.warp else image

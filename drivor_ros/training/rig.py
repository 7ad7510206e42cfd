"""The cameras that a checkpoint is trained on, and to which the node then warps."""

import logging

from drivor_ros.bags.finding import BagLocation
from drivor_ros.core.camera import Camera
from drivor_ros.core.problems import Cause
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.inputs.rig import fit_camera
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.settings.schema import Settings

_log = logging.getLogger(__name__)


def training_rig(
    location: BagLocation, settings: Settings, start: CheckpointInfo, *, warp: bool
) -> dict[str, Camera]:
    """The bag's cameras, as far as it calibrates them; the rest is taken from the start's.

    With `warp`, one that covers the start's view keeps that view, and only its position is new:
    unlearning a lens takes far more data than most users have.
    """
    with location.open() as bag:
        steps = Recording(bag, settings, start, needs_images=True).steps(Window(end=10))
        captures = (frame.job.capture for step in steps for frame in step.begun)
        capture = next((each for each in captures if each), None)
    rig, size = dict(start.rig), start.image_size
    for name, calibration in capture.calibrations.items() if capture else ():
        if calibration.lens is None:
            _log.warning("%s has no CameraInfo for %s, so the old camera is kept", bag.path, name)
            continue
        known = {part: value for part, value in vars(calibration).items() if value is not None}
        if warp:
            fit = fit_camera(name, calibration, calibration.lens.size, rig[name], size, settings)
            if fit.problem and fit.problem.cause in (Cause.LOW_COVERAGE, Cause.NARROW_LENS):
                _log.warning("%s; so it is learnt as it is", fit.problem.detail)
            else:
                known = {"position": calibration.position or rig[name].position}
        rig[name] = Camera(**dict(rig[name]) | known)
    return rig

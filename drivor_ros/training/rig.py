"""The cameras that a checkpoint is trained on, and to which the node then warps."""

import logging
from pathlib import Path

from drivor_ros.bags.reader import Bag
from drivor_ros.core.camera import Camera
from drivor_ros.core.problems import Cause
from drivor_ros.evaluation.truth.recording import Recording, Window
from drivor_ros.inputs.rig import fit_camera
from drivor_ros.settings.schema import Settings
from drivor_ros.training.starts import Start

_log = logging.getLogger(__name__)


def training_rig(path: Path, settings: Settings, start: Start, *, warp: bool) -> dict[str, Camera]:
    """The bag's cameras, as far as it calibrates them; the rest is taken from the start's.

    With `warp`, one that covers the start's view keeps that view, and only its position is new:
    unlearning a lens takes far more data than most users have.
    """
    with Bag(path) as bag:
        recording = Recording(bag, settings, list(start.rig), needs_images=True)
        frames = recording.frames(lambda capture: capture, Window(end=10, rate=1), lambda _: True)
        capture = next((frame.result for frame in frames if frame.result), None)
    rig, size = dict(start.rig), start.network.architecture.image_size
    for name, calibration in capture.calibrations.items() if capture else ():
        if calibration.lens is None:
            _log.warning("%s has no CameraInfo for %s, so the old camera is kept", path, name)
            continue
        known = {part: value for part, value in vars(calibration).items() if value is not None}
        if warp:
            fit = fit_camera(
                name, calibration, calibration.lens.size, rig[name], size, settings.rig
            )
            if fit.problem and fit.problem.cause == Cause.LOW_COVERAGE:
                _log.warning("%s; so it is learnt as it is", fit.problem.detail)
            else:
                known = {"position": calibration.position or rig[name].position}
        rig[name] = Camera(**dict(rig[name]) | known)
    return rig

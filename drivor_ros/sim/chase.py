"""The car from behind and above, with its candidates and its plan on the road."""

import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, Lens, optical_rotation
from drivor_ros.core.geometry import to_parent
from drivor_ros.planning.plan import Plan
from drivor_ros.ros.pictures import ALARM_COLOUR, CHOICE_COLOUR, candidate_colours
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.figures import car
from drivor_ros.sim.raster import Faces
from drivor_ros.sim.render import Renderer
from drivor_ros.sim.shapes import Colour, joined, placed
from drivor_ros.world.motion import ACCELERATION

_SIZE = (1104, 440)  # [px]
_CAMERA = Camera(
    lens=Lens(size=_SIZE, focal=(480, 480), centre=(_SIZE[0] / 2, _SIZE[1] / 2)),
    rotation=optical_rotation(0, 21, 0).tolist(),
    position=(-9.5, 0.0, 8.5),
)


def chase_view(renderer: Renderer, state: Floats, plan: Plan | None) -> Image:
    length, lights = VEHICLE.front + VEHICLE.rear, "brake" if state[ACCELERATION] < -0.5 else ""
    own = car(length, VEHICLE.width, 1.7, (0, 130, 220), lights)
    parts = [placed(own, (length / 2 - VEHICLE.rear, 0, 0))]
    if plan:
        colours = map(tuple, candidate_colours(plan).tolist())
        for poses, colour in zip(plan.candidates, colours, strict=True):
            parts.append(_ribbon(np.vstack([np.zeros(3), poses]), 0.07, 0.02, colour))
        colour = ALARM_COLOUR if plan.is_alarming else CHOICE_COLOUR
        parts.append(_ribbon(plan.trajectory.poses, 0.5, 0.1, colour))
    return renderer.images({"chase": _CAMERA}, state, placed(joined(parts), state[:3]))["chase"]


def _ribbon(poses: Floats, width: float, height: float, colour: Colour) -> Faces:
    left, right = (to_parent(poses, np.array([0, side * width / 2, 0])) for side in (1, -1))
    corners = np.stack([left[:-1], right[:-1], right[1:], left[1:]], axis=1)
    corners[..., 2] = height
    return Faces(corners, np.tile(np.array(colour, np.float64), (len(corners), 1)))

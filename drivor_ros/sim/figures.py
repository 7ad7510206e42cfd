"""How cars, people and signals look."""

import zlib
from functools import cache

import numpy as np

from drivor_ros.sim.raster import Faces
from drivor_ros.sim.shapes import Colour, box, disc, joined, placed
from drivor_ros.sim.traffic import Others
from drivor_ros.world.prediction import Kind
from drivor_ros.world.signals import Aspect

_PAINTS = [
    (30, 70, 190),
    (240, 240, 235),
    (25, 25, 32),
    (140, 30, 120),
    (20, 140, 160),
    (170, 115, 55),
    (235, 205, 40),
]
_CLOTHES = [(255, 110, 20), (255, 60, 170), (30, 200, 255), (250, 230, 30)]
_REAR_LIGHTS = {"": (95, 20, 20), "brake": (255, 35, 35), "hazard": (255, 175, 0)}
_LAMPS = {Aspect.RED: (255, 20, 20), Aspect.AMBER: (255, 160, 0), Aspect.GREEN: (0, 255, 170)}
_DARK, _GLASS, _SKIN = (18, 18, 20), (50, 65, 85), (225, 175, 140)
_STRIDES = (0.0, 0.2, 0.3, 0.2, 0.0, -0.2, -0.3, -0.2)  # [m] of the left foot, step by step
SIGNAL_HEIGHT = 4.3  # [m] of its lamps
_LAMP = 0.5  # [m] its radius: larger than life, since the demo network sees 160 pixels across


def road_users(others: Others, step: int) -> Faces:
    parts = []
    for row, name in enumerate(others.names):
        look = zlib.crc32(name.encode())
        if others.kinds[row] == Kind.PERSON:
            stride = _STRIDES[(step + look) % len(_STRIDES)] if others.speeds[row] > 0.2 else 0.0
            figure = _person(_CLOTHES[look % len(_CLOTHES)], stride)
        else:
            figure = car(*others.sizes[row], _PAINTS[look % len(_PAINTS)], others.lights[row])
        parts.append(placed(figure, others.poses[row]))
    return joined(parts)


@cache
def car(length: float, width: float, height: float, paint: Colour, lights: str) -> Faces:
    end, waist = length / 2, 0.62 * height
    is_a_van = height > 2
    cabin = (-end + (0.05 if is_a_van else 0.6), end - 1.1)
    slope = 0.15 if is_a_van else 0.45
    parts = [
        box((-end, end), width, (0.25, waist), paint),
        box(cabin, width - 0.1, (waist, height - 0.08), _GLASS, (slope, 0.12)),
        box((cabin[0] + slope, cabin[1] - slope), width - 0.34, (height - 0.08, height), paint),
        box((-end + 0.2, end - 0.2), width - 0.1, (0.0, 0.25), _DARK),
    ]
    for axle in -end + 0.85, end - 0.85:
        parts.append(box((axle - 0.34, axle + 0.34), width + 0.04, (0, 0.62), _DARK, (0.1, 0)))
    for side in -1, 1:
        beside = (0.0, side * (width / 2 - 0.32), 0.0)
        rear = box((-end - 0.03, -end), 0.6, (0.55, 0.88), _REAR_LIGHTS[lights])
        front = box((end, end + 0.03), 0.5, (0.55, 0.8), (255, 255, 235))
        parts += [placed(rear, beside), placed(front, beside)]
    return joined(parts)


@cache
def _person(clothes: Colour, stride: float) -> Faces:
    leg = box((-0.11, 0.11), 0.24, (0, 0.85), (25, 30, 70))
    return joined(
        [
            placed(leg, (stride, 0.14, 0)),
            placed(leg, (-stride, -0.14, 0)),
            box((-0.2, 0.2), 0.6, (0.8, 1.48), clothes),
            box((-0.13, 0.13), 0.26, (1.48, 1.75), _SKIN),
        ]
    )


@cache
def signal_head(aspect: Aspect) -> Faces:
    """Red, amber and green from left to right, facing towards -x."""
    up = SIGNAL_HEIGHT - 1.1 * _LAMP, SIGNAL_HEIGHT + 1.1 * _LAMP
    parts = [box((0, 0.2), 6.2 * _LAMP, up, (30, 30, 32))]
    for aside, (each, lit) in zip(np.array([2, 0, -2]) * _LAMP, _LAMPS.items(), strict=True):
        colour = lit if each == aspect else (45, 45, 45)
        parts.append(disc(-0.03, (aside, SIGNAL_HEIGHT), 1.05 * _LAMP, colour))
    return joined(parts)

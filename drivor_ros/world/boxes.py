"""Rectangles on the ground, as both the scorer and the rules see cars and objects."""

import math

from drivor_ros.core.compiled import compiled, inlined

Box = tuple[float, float, float, float, float, float]  # x, y, cos, sin, half length, half width
# The cosines of bearings from the rear axle.
AHEAD, BEHIND = math.cos(math.radians(30)), math.cos(math.radians(150))


@inlined
def separation(a: Box, b: Box) -> float:
    """[m] the widest gap along any side of either. Negative if they overlap."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    cos, sin = abs(a[2] * b[2] + a[3] * b[3]), abs(a[2] * b[3] - a[3] * b[2])
    return max(
        abs(dy * a[2] - dx * a[3]) - (a[5] + b[4] * sin + b[5] * cos),
        abs(dx * a[2] + dy * a[3]) - (a[4] + b[4] * cos + b[5] * sin),
        abs(dx * b[2] + dy * b[3]) - (b[4] + a[4] * cos + a[5] * sin),
        abs(dy * b[2] - dx * b[3]) - (b[5] + a[4] * sin + a[5] * cos),
    )


@compiled
def overlap(a: Box, b: Box) -> bool:
    return separation(a, b) <= 0


@inlined
def front_edge(car: Box) -> Box:
    x, y, cos, sin, half_length, half_width = car
    return x + half_length * cos, y + half_length * sin, cos, sin, 0.0, half_width


@compiled
def bearing_cosine(car: Box, axle_behind: float, other: Box) -> float:
    """Of the other's centre, seen from the rear axle, which is so far behind the car's centre."""
    dx = other[0] - (car[0] - axle_behind * car[2])
    dy = other[1] - (car[1] - axle_behind * car[3])
    return (dx * car[2] + dy * car[3]) / max(math.hypot(dx, dy), 1e-12)

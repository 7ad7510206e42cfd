"""The world as a rig's cameras see it."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.geometry import planar, to_local
from drivor_ros.inputs.warp import Warp
from drivor_ros.sim.layout import LANE_WIDTH, Layout, beside
from drivor_ros.sim.traffic import CAR_SIZE, OtherCars

_PIXELS_PER_METRE = 8
_BITS = 4  # of sub-pixel precision
_NEAR, _FAR = 0.2, 90.0  # [m]
_SKY, _HORIZON = np.array([110.0, 160, 225]), np.array([205.0, 215, 225])
_PAINTS = [
    (30, 70, 170),
    (225, 225, 220),
    (25, 25, 30),
    (130, 30, 110),
    (20, 130, 140),
    (150, 110, 60),
]
_LIGHTS = {"": (90, 20, 20), "brake": (255, 30, 30), "hazard": (255, 170, 0)}
_PAINT, _GLASS, _REAR_LIGHT, _HEADLIGHT, _TYRES = range(5)


def _box(rear: float, front: float, side: float, low: float, high: float) -> list[Floats]:
    """Its four walls and top, each anticlockwise from outside."""
    plan = [(rear, side), (rear, -side), (front, -side), (front, side)]
    walls = [[(*a, low), (*b, low), (*b, high), (*a, high)] for a, b in pairwise([*plan, plan[0]])]
    return [np.array(face) for face in (*walls, [(*corner, high) for corner in plan])]


def _car_model() -> tuple[Floats, list[int]]:
    """Faces (F, 4, 3) in the order of painting, and what each is made of."""
    x, y, height = CAR_SIZE[0] / 2, CAR_SIZE[1] / 2, CAR_SIZE[2]
    lamps = _box(-x, x, y, 0.55, 0.9)
    faces = [*_box(-x, x, y, 0, 0.25)[:4], *_box(-x, x, y, 0.25, 1.0), lamps[0], lamps[2]]
    materials = [_TYRES] * 4 + [_PAINT] * 5 + [_REAR_LIGHT, _HEADLIGHT] + [_GLASS] * 4 + [_PAINT]
    return np.array(faces + _box(-1.7, 0.9, 0.85, 1.0, height)), materials


_FACES, _MATERIALS = _car_model()
_NORMALS = np.cross(_FACES[:, 1] - _FACES[:, 0], _FACES[:, 2] - _FACES[:, 1])
_SHADES = [0.8 + 0.2 * (normal[2] > 0) - 0.15 * (normal[1] != 0) for normal in _NORMALS]


class _View:
    """A camera with distortion is drawn as an ideal one, and then warped."""

    def __init__(self, camera: Camera) -> None:
        lens, self.rotation = camera.lens, np.array(camera.rotation)
        self.position, self.warp = np.array(camera.position), None
        if any(lens.distortion) or lens.model == "fisheye":
            size = lens.size[0] * 3 // 2, lens.size[1] * 3 // 2
            lens = Lens(size=size, focal=lens.focal, centre=(size[0] / 2, size[1] / 2))
            self.warp = Warp(lens, self.rotation, camera, camera.lens.size)
        self.lens = lens
        pixel_to_ray = self.rotation @ np.linalg.inv(lens.intrinsics)
        x, y, z = self.position
        self.pixel_to_ground = np.array([[z, 0, -x], [0, z, -y], [0, 0, -1]]) @ pixel_to_ray
        columns, rows = np.meshgrid(*map(np.arange, lens.size))
        rays = np.dstack([columns, rows, np.ones_like(rows)]) @ pixel_to_ray.T
        rise = rays[..., 2] / np.linalg.norm(rays, axis=-1)
        # Haze hides the far ground, where a pixel covers too much of it to sample.
        self.haze = np.clip(z / np.maximum(-rise, 1e-6) / _FAR, 0, 1).astype(np.float32) ** 2
        self.sky = (_HORIZON + np.clip(3 * rise, 0, 1)[..., None] * (_SKY - _HORIZON)).astype("u1")


_view = lru_cache(maxsize=16)(_View)


class Renderer:
    def __init__(self, layout: Layout, rig: Mapping[str, Camera], seed: int) -> None:
        self._views = {name: _view(camera) for name, camera in rig.items()}
        random = np.random.default_rng(seed)
        self._grass = (np.array([85, 130, 70]) + random.integers(-15, 15, 3)).tolist()
        self._first_paint = int(random.integers(len(_PAINTS)))
        outlines = np.vstack([rings[0] for rings in layout.road_map.areas])
        corner = outlines.min(axis=0) - 2
        self._to_texture = _PIXELS_PER_METRE * np.column_stack([np.eye(2), -corner])
        width, height = ((outlines.max(axis=0) + 2 - corner) * _PIXELS_PER_METRE).astype(int)
        self._texture = np.tile(
            np.tile(np.array(self._grass, np.uint8), (width, 1)), (height, 1, 1)
        )
        self._paint_road(layout, int(random.integers(70, 100)))

    def images(self, pose: Floats, cars: OtherCars) -> dict[str, Image]:
        ground = planar(*pose)[np.ix_((0, 1, 3), (0, 1, 3))]
        to_texture = np.vstack([self._to_texture, (0, 0, 1)]) @ ground
        local = to_local(pose, cars.poses)
        distances = np.linalg.norm(local[:, :2] - (1.5, 0), axis=1)
        order = [index for index in np.argsort(-distances) if distances[index] < _FAR]
        places = np.array([planar(*local[index]) for index in order]).reshape(-1, 4, 4)
        faces = _FACES @ places[:, None, :3, :3].swapaxes(-1, -2) + places[:, None, None, :3, 3]
        normals = _NORMALS @ places[:, :3, :3].swapaxes(-1, -2)
        colours = [self._colours(index, cars.lights[index]) for index in order]
        return {
            name: self._draw(view, to_texture, faces, normals, colours)
            for name, view in self._views.items()
        }

    def _colours(self, index: int, lights: str) -> list[list[float]]:
        paint = _PAINTS[(self._first_paint + index) % len(_PAINTS)]
        palette = [paint, (45, 55, 70), _LIGHTS[lights], (255, 255, 235), (15, 15, 15)]
        return (np.array(palette)[_MATERIALS] * np.array(_SHADES)[:, None]).tolist()

    def _draw(
        self,
        view: _View,
        to_texture: Floats,
        faces: Floats,
        normals: Floats,
        colours: list[list[list[float]]],
    ) -> Image:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        homography = to_texture @ view.pixel_to_ground
        ground = cv2.warpPerspective(
            self._texture, homography, view.lens.size, None, flags, borderValue=self._grass
        )
        image = np.asarray(cv2.blendLinear(view.sky, ground, view.haze, 1 - view.haze), np.uint8)
        relative = faces - view.position  # (cars, F, 4, 3)
        seen = relative @ view.rotation
        facing = (relative[:, :, 0] * normals).sum(axis=-1) < 0
        reach = seen[..., 2] * view.lens.size[0] / view.lens.focal[0]
        within = (seen[..., 0] < reach).any(axis=-1) & (seen[..., 0] > -reach).any(axis=-1)
        for car, face in np.argwhere(facing & within & (seen[..., 2] > _NEAR).any(axis=-1)):
            corners = _clip_near(seen[car, face])
            pixels = (
                corners[:, :2] / corners[:, 2:] * view.lens.focal + view.lens.centre
            ) * 2**_BITS
            cv2.fillConvexPoly(
                image, pixels.astype(np.int32), colours[car][face], cv2.LINE_AA, _BITS
            )
        return view.warp(image) if view.warp else image

    def _paint_road(self, layout: Layout, grey: int) -> None:
        def pixels(lines: list[Floats]) -> list[Floats]:
            placed = (line @ self._to_texture[:, :2].T + self._to_texture[:, 2] for line in lines)
            return [(line * 2**_BITS).astype(np.int32) for line in placed]

        def stroke(lines: list[Floats], colour: tuple[int, int, int]) -> None:
            cv2.polylines(self._texture, pixels(lines), False, colour, 2, cv2.LINE_AA, _BITS)

        for rings in layout.road_map.areas:
            cv2.fillPoly(self._texture, pixels(rings), (grey, grey, grey + 5), cv2.LINE_AA, _BITS)
        for line in layout.marked:
            stroke([beside(line, 0.0)], (235, 200, 50))
            stroke([beside(line, side * layout.half_width) for side in (-1, 1)], (235, 235, 235))
            if layout.lanes == 2:
                dashes = [line[start : start + 6] for start in range(0, len(line) - 6, 12)]
                stroke(
                    [beside(d, s * LANE_WIDTH) for d in dashes for s in (-1, 1)], (235, 235, 235)
                )


def _clip_near(corners: Floats) -> Floats:
    """The part of a polygon that is in front of the camera."""
    if corners[:, 2].min() >= _NEAR:
        return corners
    kept = []
    for a, b in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if a[2] >= _NEAR:
            kept.append(a)
        if (a[2] >= _NEAR) != (b[2] >= _NEAR):
            kept.append(a + (b - a) * (_NEAR - a[2]) / (b[2] - a[2]))
    return np.array(kept)

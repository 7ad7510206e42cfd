"""The world as a rig's cameras see it."""

from collections.abc import Mapping
from functools import lru_cache

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera, Lens
from drivor_ros.core.geometry import planar, transform
from drivor_ros.core.warp import Warp
from drivor_ros.sim.figures import road_users
from drivor_ros.sim.ground import Ground
from drivor_ros.sim.raster import FAR, HAZE, Faces, draw_faces
from drivor_ros.sim.scenery import Scenery
from drivor_ros.sim.shapes import joined
from drivor_ros.sim.world import World

_SKY, _HORIZON = np.array([110.0, 160, 225]), np.array(HAZE)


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
        self.haze = np.clip(z / np.maximum(-rise, 1e-6) / FAR, 0, 1).astype(np.float32) ** 2
        self.horizon = int((self.haze < 1).any(axis=1).argmax())  # the first row with ground
        self.sky = (_HORIZON + np.clip(3 * rise, 0, 1)[..., None] * (_SKY - _HORIZON)).astype("u1")


_view = lru_cache(maxsize=16)(_View)


class Renderer:
    def __init__(self, world: World) -> None:
        self._world, random = world, np.random.default_rng((world.seed, 2))
        errand = world.errand
        lanes = errand.lanes_near(world.town.lanes, FAR + 30)
        line = errand.line[errand.distances < errand.goal + 30, :2]
        bounds = np.array([line.min(axis=0) - FAR, line.max(axis=0) + FAR])
        self._ground = Ground(world.town, lanes, bounds, random)
        self._lanes = lanes
        self.build_scenery(random)

    def build_scenery(self, random: np.random.Generator) -> None:
        """Other houses and trees, along the same streets."""
        self._scenery = Scenery(self._world.town, self._lanes, random)

    def images(self, rig: Mapping[str, Camera], state: Floats, *extras: Faces) -> dict[str, Image]:
        """The present, through cameras on a car in this `state`. `extras` stand on the map."""
        world, pose = self._world, planar(*state[:3])
        scenery = self._scenery.around(state, world.signals)
        others = road_users(world.others.near(state, FAR), world.step)
        faces = joined([others, *extras, scenery])
        return {name: self._draw(_view(camera), pose, faces) for name, camera in rig.items()}

    def _draw(self, view: _View, pose: Floats, faces: Faces) -> Image:
        to_picture = self._ground.to_pixels @ pose[np.ix_((0, 1, 3), (0, 1, 3))]
        image, below = view.sky.copy(), slice(view.horizon, None)
        haze = view.haze[below]
        ground = cv2.warpPerspective(
            self._ground.picture,
            to_picture @ view.pixel_to_ground @ [[1, 0, 0], [0, 1, view.horizon], [0, 0, 1]],
            haze.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=self._ground.grass,
        )
        image[below] = cv2.blendLinear(image[below], ground, haze, 1 - haze)
        position, rotation = transform(pose, view.position), pose[:3, :3] @ view.rotation
        draw_faces(image, faces, position, rotation, view.lens.intrinsics)
        return view.warp(image) if view.warp else image

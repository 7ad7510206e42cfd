"""The map, from its file or its topic, and the car's place on it."""

from pathlib import Path
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import flatten, rigid, xyz
from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.errors import InputError
from drivor_ros.inputs.ego import EgoState
from drivor_ros.inputs.transforms import MAX_TRANSFORM_AGE, TransformTree
from drivor_ros.settings.schema import Settings
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.maps.files import read_map, read_map_text


class MapFeed:
    def __init__(self, settings: Settings, transforms: TransformTree) -> None:
        """Raises an `InputError` for a file that cannot be read."""
        self._settings, self._transforms = settings.map, transforms
        self._to_the_axle = rigid(np.eye(3), xyz(settings.odometry.offset))  # from the car's frame
        self.viewer: MapViewer | None = None
        self.problem: Problem | None = None  # then there must be no plan: it might run a red light
        if file := settings.map.file:
            self.viewer = MapViewer(read_map(Path(file).expanduser(), settings.map.projection))

    def add(self, message: Any) -> None:
        try:
            road_map, self.problem = read_map_text(message.data, self._settings.projection), None
        except InputError as error:
            self.viewer, self.problem = None, Problem(Cause.BAD_MAP, str(error))
            return
        if self.viewer is None or self.viewer.road_map is not road_map:
            self.viewer = MapViewer(road_map)

    def frame(self, ego: EgoState) -> str:
        return self._settings.frame or ego.frame

    def to_map(self, frame: str, ego: EgoState, stamp: int) -> Floats:
        """(4, 4) from `frame`. Raises a `Refusal` if TF does not link them."""
        if frame == ego.child_frame != ego.frame:  # as from RViz, which then needs no TF
            return self.to_map(ego.frame, ego, stamp) @ ego.pose @ self._to_the_axle
        link = self._transforms.lookup(self.frame(ego), frame, stamp, MAX_TRANSFORM_AGE)
        if link is None:
            detail = f"no transform links the map's frame {self.frame(ego)} to {frame}"
            raise Refusal(Cause.MAP_UNPLACED, detail)
        return link

    def pose(self, ego: EgoState, stamp: int) -> Floats:
        """(3,) of the rear axle on the map."""
        return flatten(self.to_map(ego.frame, ego, stamp) @ ego.pose)

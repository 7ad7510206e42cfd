"""Compiles the rules at the start, so that no frame waits for that."""

from functools import cache

import numpy as np

from drivor_ros.core.observation import POSE_COUNT, SUB_SCORES, Command, Proposals
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.settings.schema import Settings
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.prediction import Kind, predict
from drivor_ros.world.road_map import Control, ControlKind, Lane, RoadMap


@cache
def compile_rules() -> None:
    """It makes one choice that needs every compiled function. numba keeps them on the disk."""
    outline = np.array([(-10.0, -2), (60, -2), (60, 2), (-10, 2)])
    sign = Control("sign", ControlKind.STOP_SIGN, outline[1:3])
    lane = Lane([outline], centre_line=np.array([(-10.0, 0), (60, 0)]), controls=(sign,))
    cars = predict(
        names=["crossing", "ahead"],
        poses=np.array([(15.0, -5, np.pi / 2), (40, 0, 0)]),
        sizes=np.full((2, 2), (4.0, 2)),
        kinds=np.full(2, Kind.VEHICLE),
        motions=np.array([(0.0, 4, 0, 0), (1, 0, 0, 0)]),
        paths={},
    )
    context = Context(
        speed=10.0,
        stop_lines=np.array([(50.0, 0, 0)]),
        objects=cars,
        map=MapViewer(RoadMap([], [lane])).view(np.zeros(3), Command.STRAIGHT, None),
    )
    straight_on = np.outer(np.arange(1, POSE_COUNT + 1), (5.0, 0, 0))
    logits = np.zeros((2, len(SUB_SCORES)))
    proposals = Proposals(np.stack([straight_on] * 2), logits, np.empty((0, 0)))
    choose(proposals, context, Settings(lane_keeping=1.0))

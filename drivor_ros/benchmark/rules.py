"""The rules in a busy made-up town: 64 candidates and 100 objects, on a map and a larger one."""

import time
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from drivor_ros.benchmark.timing import summary
from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import to_parent
from drivor_ros.core.observation import POSE_COUNT, SUB_SCORES, Command, Proposals
from drivor_ros.planning.choice import choose
from drivor_ros.planning.context import Context
from drivor_ros.planning.memory import remember
from drivor_ros.planning.search import roll_out
from drivor_ros.planning.warm_up import compile_rules
from drivor_ros.settings.schema import Settings
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.oncoming import with_oncoming_in_lane
from drivor_ros.world.polylines import with_headings
from drivor_ros.world.prediction import Kind, Prediction, predict
from drivor_ros.world.road_map import Control, ControlKind, Lane, RoadMap, lane_between
from drivor_ros.world.signals import Aspect, Lamp

_BLOCK, _JUNCTION, _WIDTH = 100.0, 12.0, 3.5  # [m] between junctions, half of one, and a lane's
_SPEED, _CANDIDATES, _OBJECTS = 10.0, 64, 100


def measure_rules(frames: int) -> dict[str, Any]:
    """The car drives through three junctions. Each frame is timed on both maps in turn."""
    compile_rules()
    settings, random = Settings(), np.random.default_rng(0)
    viewers = {"map": MapViewer(grid_town(6)), "tenfold_map": MapViewer(grid_town(19))}
    times: dict[str, list[float]] = {name: [] for name in (*viewers, "without_their_inputs")}
    slowed = vetoed = 0
    for x in np.linspace(_BLOCK, 4 * _BLOCK, frames):
        pose = np.array([x, 3 * _BLOCK - _WIDTH / 2, 0.0])
        proposals, objects = _proposals(random), _objects(random, pose)
        for name, viewer in viewers.items():
            start = time.perf_counter()
            view = viewer.view(pose, Command.STRAIGHT, None)
            context = Context(
                speed=_SPEED,
                to_the_goal=500.0,
                objects=with_oncoming_in_lane(objects.seen_from(pose, 0.1), view),
                map=view,
                signals={"east": (Lamp(Aspect.RED),)},
            )
            plan = choose(proposals, remember(proposals, context, 0.1, settings), settings)
            times[name].append(time.perf_counter() - start)
        slowed += sum(bool(remark.slowed_by) for remark in plan.remarks)
        vetoed += sum(map(bool, plan.faults))
        start = time.perf_counter()
        choose(proposals, Context(_SPEED), settings)
        times["without_their_inputs"].append(time.perf_counter() - start)
    result: dict[str, Any] = {name: summary(samples) for name, samples in times.items()}
    for name, viewer in viewers.items():
        result[name]["lanes"] = len(viewer.road_map.lanes)
    shares = {"slowed": slowed, "vetoed": vetoed}
    return result | {name: round(n / (frames * _CANDIDATES), 2) for name, n in shares.items()}


def grid_town(size: int) -> RoadMap:
    """Junctions, `size` by `size`, with crossings. Signals and give-way lines take turns."""
    lanes, crossings = [], []
    for column, row, arm in product(range(size), range(size), range(4)):
        origin = np.array([column * _BLOCK, row * _BLOCK, arm * np.pi / 2])
        name, side = f"{column} {row} {arm}", -_WIDTH / 2
        line = _placed(origin, np.array([(-_JUNCTION - 5, 0), (-_JUNCTION - 5, -_WIDTH)]))
        control = Control(name, ControlKind.GIVE_WAY, line)
        if column % 2:
            control = Control(name, ControlKind.SIGNAL, line, signal="north" if arm % 2 else "east")
        approach = np.linspace((_JUNCTION - _BLOCK, side), (-_JUNCTION, side), 20)
        lanes.append(replace(_lane(origin, approach), id=name, controls=(control,)))
        lanes.append(_lane(origin, np.linspace((-_JUNCTION, side), (_JUNCTION, side), 5), True))
        angles = np.linspace(0, np.pi / 2, 12)
        for turn in 1, -1:
            radius = _JUNCTION - turn * side
            arc = radius * np.column_stack([np.sin(angles), turn * (1 - np.cos(angles))])
            lanes.append(_lane(origin, arc + (-_JUNCTION, side), True))
        corners = np.array([(-3, -5), (0, -5), (0, 5), (-3, 5)]) - (_JUNCTION, 0)
        crossings.append([_placed(origin, corners)])
    return RoadMap([], lanes, crossings)


def _placed(origin: Floats, points: Floats) -> Floats:
    return to_parent(origin, np.pad(points, ((0, 0), (0, 1))))[:, :2]


def _lane(origin: Floats, centre: Floats, intersection: bool = False) -> Lane:
    poses = with_headings(_placed(origin, centre))
    left, right = (to_parent(poses, np.array([0, y, 0]))[:, :2] for y in (_WIDTH / 2, -_WIDTH / 2))
    return replace(lane_between(left, right, intersection=intersection), speed_limit=11.0)


def _proposals(random: np.random.Generator) -> Proposals:
    controls = random.normal(0, (1.0, 0.03), (_CANDIDATES, 1, 2)).repeat(POSE_COUNT, axis=1)
    logits = random.normal(3, 1, (_CANDIDATES, len(SUB_SCORES)))
    return Proposals(roll_out(controls, _SPEED), logits, np.empty((0, 0)))


def _objects(random: np.random.Generator, pose: Floats) -> Prediction:
    """Within 80 m: people on both pavements, parked cars, oncoming ones, and a few ahead."""
    rows = random.choice(5, _OBJECTS, p=(0.3, 0.3, 0.25, 0.12, 0.03))
    kinds = np.array([Kind.PERSON, Kind.PERSON, Kind.VEHICLE, Kind.VEHICLE, Kind.VEHICLE])[rows]
    ahead = np.where(rows == 4, random.uniform(15, 80, _OBJECTS), random.uniform(-40, 80, _OBJECTS))
    aside = np.array([-5.5, 7.0, -3.2, _WIDTH, 0.0])[rows]
    headings = np.where(rows < 2, random.uniform(-np.pi, np.pi, _OBJECTS), np.pi * (rows == 3))
    speeds = np.array([1.2, 1.2, 0.0, 9.0, 7.0])[rows]
    velocities = speeds[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])
    return predict(
        names=[str(number) for number in range(_OBJECTS)],
        poses=to_parent(pose, np.column_stack([ahead, aside, headings])),
        sizes=np.where(rows[:, None] < 2, (0.6, 0.6), (4.5, 1.9)),
        kinds=kinds,
        motions=np.pad(velocities, ((0, 0), (0, 2))),
        paths={},
    )

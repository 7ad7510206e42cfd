"""What a network can learn from a drive: views, with what 64 teachers would do from each."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.geometry import to_local, to_parent
from drivor_ros.core.observation import Observation
from drivor_ros.core.teachers import Teachers
from drivor_ros.errors import InputError
from drivor_ros.sim.chauffeurs import chauffeur_for
from drivor_ros.sim.sensors import Sensors
from drivor_ros.sim.temperaments import COUNT
from drivor_ros.sim.traffic import Others
from drivor_ros.sim.trial import Trial
from drivor_ros.sim.world import World
from drivor_ros.world.motion import DT, SPEED
from drivor_ros.world.route import Route
from drivor_ros.world.scene import OBJECT_STEPS, STOPPED_SPEED, Objects, Scene

_DENSITIES = (0.7, 1.6)  # times the trial's
_NUDGE = (0.6, 0.45, 0.06)  # [m], [m], [rad] deviations of the view from the car's own pose
_SPEED_NUDGE, _TOP_SPEED = 2.0, 12.0  # [m/s]
_AT_REST = 0.15  # the share of the nudged views. Without them a car that stands would stay so
_WHILE_WAITING = 0.35  # the share of the frames that are taken: they are much alike
_NEW_SCENERY = 0.06  # the chance, for each frame
_TINT = 0.04  # the deviation of the gain of each colour, and of all
_ON_THE_ROUTE = 10.0  # [m]
_SIGHT = 55.0  # [m] further than a candidate gets
_IN_REACH = 9.0  # [m] of the teachers' lines; others are of no concern to the scorer
_RED_LINE = (0.2, 8.0)  # [m] long and wide


class Lesson(NamedTuple):
    observation: Observation
    teachers: Teachers
    briskest: Floats  # (8, 3) that teacher's plan
    scene: Scene


class _Unfinished(NamedTuple):
    """It waits for the others' next 5 s."""

    step: int
    lesson: Lesson
    red_lines: list[Floats]  # poses on the map


def lessons_of(seed: int, trial: Trial, rate: float) -> Iterator[Lesson]:
    """The planner's views are its own. Any other driver's are nudged, each in another way."""
    random = np.random.default_rng((seed, 4))
    world = replace(trial, density=trial.density * random.uniform(*_DENSITIES)).world(seed)
    sensors, route = Sensors(world, trial.rig), Route(world.errand.route)
    drive, every = chauffeur_for(trial, sensors), max(round(1 / rate / DT), 1)
    is_own, least_turn = trial.driver == "planner", trial.settings.route.least_turn
    history, waiting, is_over = [world.others], deque[_Unfinished](), False
    while waiting or not is_over:
        is_over = is_over or world.step >= world.steps or world.has_arrived or world.is_lost
        images = None
        if not is_over and world.step % every == 0:
            is_taken = world.state[SPEED] > STOPPED_SPEED or random.random() < _WHILE_WAITING
            state = world.state.copy() if is_own else _nudged(world.state, random)
            if is_taken or is_own:
                images = _disguised_view(sensors, state, random)
            if is_taken and images and (begun := _begin(world, state, images, route, least_turn)):
                waiting.append(begun)
        if is_over:
            world.drive_as_expert()
        else:
            drive(images)
        history.append(world.others)
        if waiting and len(history) - waiting[0].step == OBJECT_STEPS:
            yield _finish(waiting.popleft(), history[-OBJECT_STEPS:])


def _nudged(state: Floats, random: np.random.Generator) -> Floats:
    pose = to_parent(state[:3], random.normal(0, _NUDGE))
    speed = np.clip(random.normal(state[SPEED], _SPEED_NUDGE), 0, _TOP_SPEED)
    return np.array([*pose, 0.0 if random.random() < _AT_REST else speed, 0.0, 0.0])


def _disguised_view(
    sensors: Sensors, state: Floats, random: np.random.Generator
) -> dict[str, Image]:
    """Houses and light keep changing, or the network would learn each town by heart."""
    if random.random() < _NEW_SCENERY:
        sensors.renderer.build_scenery(random)
    tint = np.diag(random.normal(1, _TINT, 3) * random.normal(1, _TINT))
    images = sensors.renderer.images(sensors.rig, state)
    return {name: np.asarray(cv2.transform(image, tint), "u1") for name, image in images.items()}


def _begin(
    world: World, state: Floats, images: Mapping[str, Image], route: Route, least_turn: float
) -> _Unfinished | None:
    try:
        command = route.command(state[:2], state[2], _ON_THE_ROUTE, least_turn)
    except InputError:  # the planner would refuse this frame too
        return None
    along, expert = float(world.errand.along(state[None, :2])[0]), world.expert
    stop = expert.stop(state, along, world.others, world.signals)
    briskest = to_local(state[:3], expert.drivers.plan(COUNT - 1, state, along, stop)[5::5])
    way = world.errand.at(along + np.arange(-10, 70, 2.0))[:, :2].copy()
    road = world.judge.road.around(state[:2], _SIGHT)
    lesson = Lesson(
        Observation(images, (state[SPEED], 0.0), (0.0, 0.0), command),
        expert.drivers.teachers(state, along, stop),
        briskest,
        Scene(state[:3], state[SPEED], 0.0, way, None, road),
    )
    return _Unfinished(world.step, lesson, expert.red_lines(state, along, world.signals))


def _finish(begun: _Unfinished, future: Sequence[Others]) -> Lesson:
    """No sub-score is about signals, so a red one's line is an obstacle for the scorer."""
    scene = begun.lesson.scene
    assert scene.centre_line is not None
    present = future[0]
    poses = np.full((len(present.names), OBJECT_STEPS, 3), np.nan)
    rows = {name: row for row, name in enumerate(present.names)}
    for step, others in enumerate(future):
        known = [index for index, name in enumerate(others.names) if name in rows]
        poses[[rows[others.names[index]] for index in known], step] = others.poses[known]
    places = poses[:, ::10, :2]
    distances = cdist(places.reshape(-1, 2), scene.centre_line).min(axis=1)
    near = (distances.reshape(places.shape[:2]) < _IN_REACH).any(axis=1)
    lines = np.reshape(begun.red_lines, (-1, 1, 3)).repeat(OBJECT_STEPS, axis=1)
    are_lines = np.repeat([False, True], [near.sum(), len(lines)])
    objects = Objects(
        np.concatenate([poses[near], lines]),
        np.vstack([present.sizes[near, :2], np.tile(_RED_LINE, (len(lines), 1))]),
        static=are_lines,
        stopped=np.append(present.speeds[near] <= STOPPED_SPEED, np.ones(len(lines), bool)),
    )
    return begun.lesson._replace(scene=replace(scene, objects=objects))

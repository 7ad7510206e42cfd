"""Seeded scenes for scoring, in the form of the reference cases, with what NAVSIM v2 needs too."""

import numpy as np

from drivor_ros.core.geometry import to_parent
from drivor_ros.evaluation.scoring.comfort import Ride, extended_comfort
from drivor_ros.evaluation.scoring.epdms import PAST_TIMES, Extras, SignalledLanes, epdms, score_v2
from drivor_ros.evaluation.scoring.pdms import tracked_states
from drivor_ros.settings.schema import Settings
from drivor_ros.world.polygons import pack
from drivor_ros.world.scene import Scene
from support.networks import arc
from support.score_cases import scene_of

VEHICLE = Settings().vehicle
LANE = 3.6  # [m]


def made_up_case(seed, count=40):
    """A bending road with two lanes our way and one against, and a junction ahead."""
    random = np.random.default_rng(seed)
    origin = np.array([*random.uniform(-500, 500, 2), random.uniform(-np.pi, np.pi)])
    bend, speed = random.uniform(-0.012, 0.012), random.uniform(1, 12)

    def at(along, left):
        along = np.asarray(along, float)
        centre = np.sin(bend * along) / bend, (1 - np.cos(bend * along)) / bend, bend * along
        return to_parent(origin, to_parent(np.stack(centre, -1), np.array([0, left, 0])))

    def strip(start, end, right, left):
        along = np.linspace(start, end, 12)
        return np.vstack([at(along, right), at(along[::-1], left)])[:, :2].tolist()

    junction = random.uniform(10, 35)
    stretches = (-30, junction), (junction, junction + 14), (junction + 14, 130)
    lanes = [
        {
            "polygon": strip(*stretch, (side - 0.5) * LANE, (side + 0.5) * LANE),
            "on_route": side <= 0,
            "intersection": stretch == stretches[1],
        }
        for stretch in stretches
        for side in (-1, 0, 1)
    ]
    objects = []
    for kind in "vehicle", "vehicle", "vehicle", "pedestrian", "static":
        side = random.integers(-1, 2)
        pace = random.uniform(0, 10) * (-1 if side == 1 else 1) if kind == "vehicle" else 0.0
        poses = at(random.uniform(-12, 60) + pace * np.arange(51) / 10, side * LANE)
        size = (4.5, 1.9) if kind == "vehicle" else (0.6, 0.6)
        objects.append(
            {"kind": kind, "first_speed": abs(pace), "steps": list(range(51))}
            | {"length": size[0], "width": size[1], "poses": poses.tolist()}
        )
    changes = zip(random.normal(0, 1.4, count - 1), random.normal(0, 0.007, count - 1), strict=True)
    candidates = [arc(speed, 0, bend), *(arc(speed, a, bend + k * 8 / speed) for a, k in changes)]
    return {
        "ego": {"pose": origin.tolist(), "speed": speed, "acceleration": random.normal(0, 0.5)},
        "drivable_areas": [strip(-30, 130, -1.5 * LANE, 1.5 * LANE)],
        "lanes": lanes,
        "centerline": at(np.arange(-20, 120.0), 0)[:, :2].tolist(),
        "objects": objects,
        "candidates": np.array(candidates).tolist(),
    }


def with_v2_inputs(case, seed):
    """Adds signals, 1.5 s of history at 2 Hz, and the plans of 0.5 s before."""
    random, ego = np.random.default_rng((seed, 2)), case["ego"]
    candidates = np.array(case["candidates"])
    ahead = np.linalg.norm(candidates[0, -1, :2]) + random.uniform(3, 9)
    outline = np.array([(0, -2, 0), (12, -3, 0), (12, 3, 0), (0, 2, 0)])
    beyond_the_driver = to_parent(candidates[0, -1] * (0, 0, 0.5), outline + (ahead, 0, 0))
    polygons = [to_parent(np.array(ego["pose"]), beyond_the_driver)[:, :2].tolist()]
    red = [np.arange(41) >= random.integers(0, 36)]
    if seed % 4 == 0:  # a junction that the driver enters at red too
        polygons += [lane["polygon"] for lane in case["lanes"] if lane["intersection"]][:2]
        red += [np.arange(41) < 35] * (len(polygons) - 1)
    history = random.normal(0, (1.0, 1.5, 0.01), (4, 3))
    history[-1] = ego["acceleration"], history[-1, 1], 0.0
    shake = random.normal(0, 0.04, (len(candidates), 1, 1))
    return case | {
        "red_lanes": [
            {"polygon": p, "red": r.tolist()} for p, r in zip(polygons, red, strict=True)
        ],
        "history": history.tolist(),  # the accelerations along x and y, and the heading
        "earlier_candidates": (candidates * (1 + shake)).tolist(),
    }


def our_v2_scores(case):
    """(N, 10): the eight sub-scores of one plan, extended comfort, and EPDMS."""
    scene, history = scene_of(case), np.array(case["history"])
    past = Ride(*(np.interp(PAST_TIMES, (-1.5, -1, -0.5, 0), each) for each in history.T))
    polygons = pack([[np.array(lane["polygon"])] for lane in case["red_lanes"]])
    red = np.array([lane["red"] for lane in case["red_lanes"]], float)
    extras = Extras(history[-1, 1], past, scene.centre_line, SignalledLanes(polygons, red))
    sub_scores = score_v2(np.array(case["candidates"]), scene, extras, VEHICLE)
    at_the_start = Scene(np.zeros(3), scene.speed, scene.acceleration)
    earlier, later = (
        Ride.of(tracked_states(np.array(case[key]), at_the_start, VEHICLE), history[-1, 1])
        for key in ("earlier_candidates", "candidates")
    )
    steady = extended_comfort(earlier, later, 5)
    return np.column_stack([sub_scores, steady, epdms(sub_scores, steady)])

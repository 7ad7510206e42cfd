"""Scenes with NAVSIM's own scores."""

import gzip
import json

import numpy as np

from drivor_ros.world.polygons import pack
from drivor_ros.world.scene import Objects, Road, Scene
from support import SHARED

CASES = sorted((SHARED / "reference/score_cases").glob("*.json.gz"))


def load_case(path):
    case = json.loads(gzip.decompress(path.read_bytes()))
    return np.array(case["candidates"]), scene_of(case), case["expected"]


def scene_of(case):
    poses = np.full((len(case["objects"]), 51, 3), np.nan)
    for row, item in zip(poses, case["objects"], strict=True):
        row[item["steps"]] = item["poses"]
    static = np.array([item["kind"] == "static" for item in case["objects"]])
    slow = np.array([item["first_speed"] <= 0.05 for item in case["objects"]])
    sizes = np.array([(item["length"], item["width"]) for item in case["objects"]])

    def lanes(key=None):
        return [[np.array(lane["polygon"])] for lane in case["lanes"] if not key or lane[key]]

    drivable = [[np.array(area)] for area in case["drivable_areas"]] + lanes("intersection")
    road = Road(*map(pack, (drivable, lanes(), lanes("intersection"), lanes("on_route"))))
    ego, objects = case["ego"], Objects(poses, sizes, static, static | slow)
    motion = np.array(ego["pose"]), ego["speed"], ego["acceleration"]
    return Scene(*motion, np.array(case["centerline"]), objects, road)

"""The authors' outputs on real frames."""

import numpy as np
import PIL.Image

from drivor_ros.core.observation import CAMERAS, Command, Observation, Proposals
from support import SHARED

CASES = sorted((SHARED / "reference/model_cases").glob("*.npz"))


def read_frame(folder):
    return {name: np.asarray(PIL.Image.open(folder / f"{name}.jpg")) for name in CAMERAS}


def load_case(path):
    case = np.load(path)
    images = read_frame(SHARED / "data/nuplan_clips" / str(case["frame"]))
    motion = tuple(case["velocity"]), tuple(case["acceleration"])
    observation = Observation(images, *motion, Command(str(case["command"])))
    return observation, Proposals(case["candidates"], case["logits"], case["scene_tokens"])

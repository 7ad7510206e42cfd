"""A full-size network and a frame that come from seeds alone, with what the authors' code gave.

`stored/authors/` was computed with github.com/valeoai/DrivoR at fc6e5aa, in fp32. `shapes.json`
names the tensors of its model. `output.npz` is its output for `frame()`, with its preprocessing.
"""

import json

import numpy as np
import torch

from drivor_ros.core.observation import CAMERAS, Command, Observation, Proposals
from drivor_ros.network.parity import probe
from support import ROOT

STORED = ROOT / "test/stored/authors"
# Factors on the usual deviation, for the names with these endings.
GAINS = {
    "qkv.qkv.weight": 1.3,  # with even attention, a patch's place would hardly matter
    "lora_vit.pos_embed": 5.0,
    "hist_encoding.weight": 0.3,
    "init_feature.weight": 16.0,  # so that the candidates differ,
    "mlp.6.weight": 2.0,  # by metres,
    "pos_embed.0.weight": 2.0,  # and so do their scores
}


def seeded_state():
    """The `state_dict` of a published checkpoint. No scale is 1, and no LoRA matrix is 0."""
    random = np.random.RandomState(0)  # unlike default_rng, the same in every NumPy
    state = {}
    for name, shape in json.loads((STORED / "shapes.json").read_text()).items():
        is_a_matrix = name.endswith("weight") and len(shape) > 1
        deviation = np.prod(shape[1:]) ** -0.5 if is_a_matrix else 0.1
        gain = next((gain for end, gain in GAINS.items() if name.endswith(end)), 1.0)
        values = gain * deviation * random.standard_normal(shape)
        if name.endswith("weight") and not is_a_matrix:  # a norm's scale
            values += 1.0
        if name.endswith("gamma"):  # a layer's
            values += 0.3
        state[f"agent._drivor_model.{name}"] = torch.from_numpy(values).float()
    return state


def frame():
    return Observation(
        probe(CAMERAS, (1920, 1080), 7).images, (6.0, 0.3), (-0.8, 0.5), Command.LEFT
    )


def authors_output():
    stored = np.load(STORED / "output.npz")
    return Proposals(stored["candidates"], stored["logits"], stored["scene_tokens"])

"""Reads the authors' Lightning checkpoints without running any code from them."""

import re
import zipfile
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import ClassVar

import torch
from torch import Tensor

from drivor_ros.core.inert_pickle import InertUnpickler
from drivor_ros.errors import CheckpointError

_PREFIX = "agent._drivor_model."
_UNUSED = re.compile(r"traj_head\.[0-3]\.")  # these heads carry no loss
_RENAMES = {
    "scene_embeds": "registers",
    "image_backbone.model.lora_vit.": "encoder.vit.",
    "image_backbone.neck.": "encoder.neck.",
    "hist_encoding.": "decoder.ego_embedding.",
    "init_feature.weight": "decoder.queries",
    "trajectory_decoder.layers.": "decoder.trajectory_blocks.",
    "traj_head.4.mlp.": "decoder.trajectory_head.",
    "pos_embed.": "decoder.candidate_embedding.",
    "scorer_attention.layers.": "decoder.score_blocks.",
    "scorer.pred_score.no_at_fault_collisions.": "decoder.score_heads.collision.",
    "scorer.pred_score.drivable_area_compliance.": "decoder.score_heads.drivable_area.",
    "scorer.pred_score.driving_direction_compliance.": "decoder.score_heads.direction.",
    "scorer.pred_score.time_to_collision_within_bound.": "decoder.score_heads.ttc.",
    "scorer.pred_score.ego_progress.": "decoder.score_heads.progress.",
    "scorer.pred_score.comfort.": "decoder.score_heads.comfort.",
}


class _TensorUnpickler(InertUnpickler):
    """torch's own `weights_only` reader gives up at the first unknown container."""

    allowed: ClassVar = {
        "collections.OrderedDict": OrderedDict,
        "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
    }


def read_published(path: Path) -> dict[str, Tensor]:
    """The file's weights under this project's names."""
    with zipfile.ZipFile(path) as archive:
        # torch.load would hand such an archive to the TorchScript interpreter.
        if any(name.lower().endswith("constants.pkl") for name in archive.namelist()):
            raise CheckpointError("it is a TorchScript program, which is never run")
    reader = SimpleNamespace(__name__="tensors_only", Unpickler=_TensorUnpickler)
    contents = torch.load(path, "cpu", pickle_module=reader, weights_only=False, mmap=True)
    state = contents.get("state_dict") if isinstance(contents, dict) else None
    if not isinstance(state, dict):
        raise CheckpointError("it has no state_dict")
    names = {key: key.removeprefix(_PREFIX) for key in state}
    # Cloned, so that a later change to the mapped file cannot reach a running network.
    return {_rename(n): state[key].clone() for key, n in names.items() if not _UNUSED.match(n)}


def _rename(name: str) -> str:
    for theirs, ours in _RENAMES.items():
        if name.startswith(theirs):
            return ours + name.removeprefix(theirs).replace("_attn.attn.", "_attn.")
    return name

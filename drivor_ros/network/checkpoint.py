"""A network with its training rig: loaded from either format, saved in ours."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import safetensors.torch
import torch
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from torch import Tensor

from drivor_ros.core.camera import NUPLAN_RIG, Camera
from drivor_ros.core.files import atomic_write
from drivor_ros.errors import CheckpointError, describe_fault, first_line
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.catalogue import DEMO_PATH, RELEASES, locate, sha256_of
from drivor_ros.network.model import Network
from drivor_ros.network.published import read_published

FORMAT_VERSION = 1
_METADATA_KEY = "drivor_ros"
_ZIP_SIGNATURE = b"PK\x03\x04"


class _Metadata(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int = FORMAT_VERSION
    architecture: Architecture
    rig: dict[str, Camera]

    @model_validator(mode="after")
    def _check_rig(self) -> Self:
        if missing := set(self.architecture.cameras) - set(self.rig):
            raise ValueError(f"the rig lacks {sorted(missing)}")
        return self


@dataclass(frozen=True)
class Checkpoint:
    name: str
    sha256: str  # of the file
    network: Network
    rig: Mapping[str, Camera]  # the training cameras, in the network's order
    simulator_only: bool = False


def load_checkpoint(checkpoint: str | Path) -> Checkpoint:
    """Load a path or a published name. Every weight must be there, finite and of its shape."""
    path = locate(checkpoint)
    try:
        metadata, tensors = _read(path)
        network = _build(metadata.architecture, tensors)
    except ValidationError as error:
        raise CheckpointError(f"cannot load {path}: {describe_fault(error)}") from error
    except Exception as error:  # a damaged pickle can raise anything
        raise CheckpointError(f"cannot load {path}: {first_line(error)}") from error
    rig = {name: metadata.rig[name] for name in metadata.architecture.cameras}
    return Checkpoint(
        Path(checkpoint).name, sha256_of(path), network, rig, path.resolve() == DEMO_PATH.resolve()
    )


def training_view(checkpoint: str) -> tuple[Mapping[str, Camera], tuple[int, int]]:
    """A checkpoint's rig and image size. A published one is not downloaded for them."""
    if checkpoint in RELEASES:
        return NUPLAN_RIG, Architecture().image_size
    loaded = load_checkpoint(checkpoint)
    return loaded.rig, loaded.network.architecture.image_size


def save_checkpoint(
    path: Path, network: Network, rig: Mapping[str, Camera], *, overwrite: bool = False
) -> None:
    metadata = _Metadata(architecture=network.architecture, rig=dict(rig)).model_dump_json()
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    with atomic_write(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {_METADATA_KEY: metadata}))


def _read(path: Path) -> tuple[_Metadata, dict[str, Tensor]]:
    with path.open("rb") as file:
        if file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE:
            return _Metadata(architecture=Architecture(), rig=NUPLAN_RIG), read_published(path)
    try:
        with safetensors.safe_open(path, "pt") as stored:
            text = (stored.metadata() or {}).get(_METADATA_KEY)
            tensors = {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise CheckpointError(f"it is no whole Lightning or safetensors file ({error})") from error
    if text is None:
        raise CheckpointError("it is a safetensors file without drivor_ros's metadata")
    fields = json.loads(text)
    if (version := fields.get("format_version")) != FORMAT_VERSION:
        raise CheckpointError(
            f"its format is version {version} and this release reads {FORMAT_VERSION}; "
            "upgrade drivor_ros"
        )
    return _Metadata.model_validate(fields), tensors


def _build(architecture: Architecture, tensors: dict[str, Tensor]) -> Network:
    with torch.device("meta"):  # no random weights ever exist, so none can be planned with
        network = Network(architecture)
    expected = network.state_dict()
    shared = [name for name in expected if name in tensors]
    faults = {
        "missing": [name for name in expected if name not in tensors],
        "unexpected": [name for name in tensors if name not in expected],
        "of the wrong shape": [n for n in shared if tensors[n].shape != expected[n].shape],
        "not finite": [name for name in shared if not tensors[name].sum().isfinite()],
    }
    for fault, names in faults.items():
        if names:
            raise CheckpointError(f"{len(names)} tensor(s) are {fault}, such as {names[0]}")
    network.load_state_dict({name: t.float() for name, t in tensors.items()}, assign=True)
    return network.eval().requires_grad_(False)

"""A network's weights: loaded from either format, saved in ours."""

from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from drivor_ros.core.files import atomic_write, sha256_of
from drivor_ros.errors import CheckpointError, first_line
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.catalogue import locate
from drivor_ros.network.info import CheckpointInfo, is_published_format, read_info
from drivor_ros.network.model import Network
from drivor_ros.network.published import read_published


@dataclass(frozen=True)
class Checkpoint:
    name: str
    sha256: str  # of the file
    info: CheckpointInfo
    network: Network


def load_checkpoint(checkpoint: str | Path) -> Checkpoint:
    """Load a path or a published name. Every weight must be there, finite and of its shape."""
    path, info = locate(checkpoint), read_info(checkpoint)
    try:
        tensors = read_published(path) if is_published_format(path) else _read_tensors(path)
        network = _build(info.architecture, tensors)
    except Exception as error:  # a damaged pickle can raise anything
        raise CheckpointError(f"cannot load {path}: {first_line(error)}") from error
    return Checkpoint(Path(checkpoint).name, sha256_of(path), info, network)


def save_checkpoint(
    path: Path, network: Network, info: CheckpointInfo, *, overwrite: bool = False
) -> None:
    metadata = info.changed(architecture=network.architecture).to_metadata()
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    with atomic_write(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, metadata))


def _read_tensors(path: Path) -> dict[str, Tensor]:
    # Cloned, so that a later change to the mapped file cannot reach a running network.
    return {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}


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

"""The folded network as one ONNX file, in operators that TensorRT has."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import onnxscript
import torch
from torch import Tensor, nn

from drivor_ros.core.observation import EGO_SIZE, SUB_SCORES
from drivor_ros.network.backends.eager import DTYPES
from drivor_ros.network.backends.fold import fold
from drivor_ros.network.backends.resize import resize_matrix
from drivor_ros.network.checkpoint import Checkpoint
from drivor_ros.network.model import Network

FORMAT_VERSION = 1


class _Resize(nn.Module):
    def __init__(self, old: tuple[int, int], new: tuple[int, int], dtype: torch.dtype) -> None:
        super().__init__()
        self.across, self.down = (
            None if a == b else nn.Buffer(resize_matrix(a, b).to(dtype))
            for a, b in zip(old, new, strict=True)
        )

    def forward(self, images: Tensor) -> Tensor:
        planes = images.permute(0, 3, 1, 2)
        if self.across is not None:
            planes = (planes @ self.across).round().clamp(0, 255)
        if self.down is not None:
            planes = (self.down.T @ planes).round().clamp(0, 255)
        return planes.permute(0, 2, 3, 1)


class _Exported(nn.Module):
    """Only the encoder's products are in `dtype`. Norms, softmax, sums and decoders are fp32."""

    def __init__(self, network: Network, size: tuple[int, int], dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype, self.registers, self.decoder = dtype, network.registers, network.decoder
        self.resize = _Resize(size, network.architecture.image_size, dtype)
        self.encoder = fold(network.encoder)
        for layer in self.encoder.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d):
                layer.to(dtype).register_forward_pre_hook(lambda _, inputs: inputs[0].to(dtype))

    def forward(self, images: Tensor, ego: Tensor) -> tuple[Tensor, Tensor]:
        # TensorRT takes uint8 only straight into a cast.
        levels = self.resize(images.to(self.dtype)).float()
        scene = self.encoder(levels, self.registers[0]).float().flatten(0, 1)
        candidates, logits = self.decoder(scene[None], ego[None])
        return candidates[0], logits[0]


def _attention(query: Any, key: Any, value: Any, *_: Any, **__: Any) -> Any:
    """The exporter's own leaves the softmax in fp16."""
    op: Any = onnxscript.opset18
    scale = op.CastLike(op.Constant(value_float=query.shape[-1] ** -0.5), query)
    scores = op.MatMul(op.Mul(query, scale), op.Transpose(key, perm=[0, 1, 3, 2]))
    shares = op.Softmax(op.Cast(scores, to=onnx.TensorProto.FLOAT), axis=-1)
    return op.MatMul(op.CastLike(shares, value), value)


def export_onnx(checkpoint: Checkpoint, path: Path, size: tuple[int, int], precision: str) -> None:
    """`size` is that of the images which it will be given."""
    module = _Exported(checkpoint.network, size, DTYPES[precision]).eval()
    images = torch.zeros(len(checkpoint.info.rig), size[1], size[0], 3, dtype=torch.uint8)
    for library in "torch.onnx", "onnxscript":  # their warnings are of no use to the user
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            module,
            (images, torch.zeros(EGO_SIZE)),
            input_names=["images", "ego"],
            output_names=["candidates", "logits"],
            opset_version=18,
            dynamo=True,
            verbose=False,
            custom_translation_table={
                torch.ops.aten.scaled_dot_product_attention.default: _attention
            },
        )
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # tracebacks, with this computer's paths
    program.model.metadata_props["drivor_ros"] = json.dumps(
        {
            "format_version": FORMAT_VERSION,
            "checkpoint_sha256": checkpoint.sha256,
            "rig": {name: camera.model_dump() for name, camera in checkpoint.info.rig.items()},
            "sub_scores": SUB_SCORES,
        }
    )
    path.write_bytes(program.model_proto.SerializeToString())

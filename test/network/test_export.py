"""The ONNX file, run by ONNX Runtime."""

import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

from drivor_ros.core.observation import CAMERAS
from drivor_ros.network.parity import ALLOWED_IN_16_BITS, ALLOWED_IN_FP32, Deviation, probe
from support.parity import CASES, load_case

ALLOWED = {"fp32": ALLOWED_IN_FP32, "fp16": ALLOWED_IN_16_BITS}


def deviation(session, observation, expected):
    images = np.stack([observation.images[name] for name in CAMERAS])
    candidates, logits = session.run(None, {"images": images, "ego": observation.ego_vector()})
    return Deviation.between(replace(expected, candidates=candidates, logits=logits), expected)


@pytest.mark.parametrize(("precision", "size"), [("fp32", (112, 90)), ("fp16", (320, 180))])
def test_the_file_computes_what_the_engine_does(
    drivor, tiny, tiny_engine, tmp_path, precision, size
):
    file = tmp_path / "a.onnx"
    words = "export", "--checkpoint", tiny, "--out", file, "--precision", precision
    assert drivor(*words, "--size", *size).code == 0
    assert "exists" in drivor(*words).err
    session, scene = onnxruntime.InferenceSession(file), probe(CAMERAS, size)
    assert deviation(session, scene, tiny_engine.propose(scene)).within(ALLOWED[precision])
    facts = json.loads(session.get_modelmeta().custom_metadata_map["drivor_ros"])
    assert (facts["format_version"], *facts["rig"]) == (1, *CAMERAS)
    assert b".py" not in file.read_bytes()

    graph = onnx.shape_inference.infer_shapes(onnx.load(file), strict_mode=True).graph
    types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}

    def input_types(operator):
        return {types.get(node.input[0]) for node in graph.node if node.op_type == operator}

    assert input_types("Softmax") == input_types("LayerNormalization") == {onnx.TensorProto.FLOAT}
    assert (onnx.TensorProto.FLOAT16 in input_types("MatMul")) == (precision == "fp16")
    assert [node.op_type for node in graph.node if "images" in node.input] == ["Cast"]


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("precision", ALLOWED)
def test_the_full_size_file_gives_the_authors_outputs(drivor, standin, tmp_path, precision):
    file = tmp_path / "a.onnx"
    drivor("export", "--checkpoint", standin, "--out", file, "--precision", precision)
    session = onnxruntime.InferenceSession(file)
    for case in CASES:
        found = deviation(session, *load_case(case))
        print(precision, case.stem, found)
        assert found.within(ALLOWED[precision])

"""That each benchmark runs and adds up. Their figures are never tested."""

import json

import pytest

from drivor_ros.benchmark.alternatives import measure_alternatives
from drivor_ros.benchmark.inputs import measure_inputs
from drivor_ros.benchmark.references import encoder_flop
from drivor_ros.network.architecture import Architecture

pytestmark = pytest.mark.slow


def test_a_frame_has_stages_and_references(drivor, tiny):
    words = "bench", "--checkpoint", tiny, "--frames", 3, "--precision", "fp32", "--json"
    result = json.loads(drivor(*words).out)
    assert list(result["stages"]) == ["resize", "encoder", "decoder", "choice"]
    assert result["frame"]["samples"] == 3
    ratio = result["references"]["baseline"]["p50_ms"] / result["frame"]["p50_ms"]
    assert result["speedup"]["baseline"] == pytest.approx(ratio, abs=0.01)
    assert encoder_flop(Architecture()) == pytest.approx(1690e9, rel=0.005)


def test_inputs_of_every_kind_are_timed():
    assert list(measure_inputs(1, ((320, 180),))) == [
        f"320x180 {e}" for e in ("raw", "bayer", "jpeg", "checks")
    ]


def test_each_way_and_each_kind_of_rig_is_timed(drivor, tiny, tiny_engine):
    result = measure_alternatives(tiny_engine, 1)
    assert {name: figures["samples"] for name, figures in result.items()} == dict.fromkeys(
        ("fp32", "search", "attention view"), 1
    )
    result = json.loads(drivor("bench", "rig", "--checkpoint", tiny, "--frames", 2, "--json").out)
    assert [result[encoding]["samples"] for encoding in ("jpeg", "raw", "bayer")] == [2, 2, 2]
    assert "needs a CUDA device" in drivor("bench", "gpu", "--device", "cpu").err


def test_the_parts_of_a_training_step_add_up(drivor):
    printed = drivor("bench", "train", "--checkpoint", "demo", "--frames", 2, "--json").out
    result = json.loads(printed)
    parts = [result[f"{name}_ms"] for name in ("loading", "scoring", "network")]
    assert min(parts) > 0
    assert sum(parts) == pytest.approx(result["step_ms"], abs=0.2)

import subprocess
import sys
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import torch

from drivor_ros.core.observation import CAMERAS, Proposals
from drivor_ros.errors import EngineError
from drivor_ros.network.backends.eager import EagerEncoder, eager_backend
from drivor_ros.network.backends.resize import as_tensor, resize, resize_in_float
from drivor_ros.network.backends.staged import StagedBackend
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine
from drivor_ros.network.parity import ALLOWED_IN_16_BITS, Deviation, probe
from support.networks import tiny_network

SCENE = probe(CAMERAS, (112, 56))
EXACT = Deviation(1e-5, 1e-4, 1e-4)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def as_trained(network, scene=SCENE):
    images = torch.tensor(np.stack(list(scene.images.values())))[None]
    outputs = *network(images, torch.tensor(scene.ego_vector())[None]), network.encode(images)
    return Proposals(*(output[0].numpy() for output in outputs))


@pytest.mark.parametrize("precision", ["fp32", "fp16", "bf16"])
def test_folding_keeps_the_function(precision):
    network = tiny_network()
    backend = eager_backend(network, torch.device("cpu"), precision)
    found = backend.propose(SCENE)
    allowed = EXACT if precision == "fp32" else ALLOWED_IN_16_BITS
    assert Deviation.between(found, as_trained(network)).within(allowed)


@pytest.mark.parametrize("device", ["torch", "cpu", pytest.param("cuda", marks=needs_gpu)])
def test_a_batch_gives_each_frame_its_own_result(tiny, device):
    checkpoint = load_checkpoint(tiny)
    scenes = [replace(probe(CAMERAS, (112, 56), k), velocity=(k, 0)) for k in range(3)]
    if device == "torch":
        backend = eager_backend(checkpoint.network, torch.device("cpu"), "fp32")
        finish = backend.start_batch(scenes)
    else:
        finish = Engine(checkpoint, device, "fp32").start_batch(scenes)
    for scene, found in zip(scenes, finish(), strict=True):
        assert Deviation.between(found, as_trained(checkpoint.network, scene)).within(EXACT)


def test_openvino_keeps_the_function_and_survives_a_damaged_cache(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIVOR_CACHE", str(tmp_path))
    checkpoint = load_checkpoint(tiny)
    for damage in (False, True, False):
        found = Engine(checkpoint, "cpu", "fp32").propose(SCENE)
        assert Deviation.between(found, as_trained(checkpoint.network)).within(EXACT)
        [compiled] = tmp_path.glob("engines/*.compiled")
        if damage:
            data = compiled.read_bytes()
            compiled.write_bytes(data[:5000] + bytes(20000) + data[25000:])


@pytest.mark.parametrize("function", [resize, resize_in_float])
@pytest.mark.parametrize("size", [(1920, 1080), (640, 480), (1148, 672), (1148, 900)])
def test_resizing_matches_pillow(function, size):
    image = probe(("front",), size).images["front"]
    expected = np.asarray(PIL.Image.fromarray(image).resize((1148, 672)))
    assert np.abs(function(as_tensor(image), (1148, 672)).numpy() - expected.astype(int)).max() <= 2


@pytest.fixture
def wrong_16_bits(monkeypatch, tmp_path):
    """The processor gains a bf16 whose results are wrong."""
    from drivor_ros.network.backends import cpu

    def build(network, device, mode, *_):
        encoder = EagerEncoder(network, device, mode.precision)
        if mode.precision == "bf16":
            encoder.module.neck.weight *= 1.1
        return StagedBackend(network, encoder, device)

    monkeypatch.setenv("DRIVOR_CACHE", str(tmp_path))
    monkeypatch.setattr(cpu, "precisions", lambda _: ["bf16", "fp32"])
    monkeypatch.setattr(cpu, "build", build)


def test_a_wrong_16_bit_engine_is_caught_and_the_verdict_kept(wrong_16_bits, tiny, monkeypatch):
    engine = Engine(load_checkpoint(tiny), "cpu")
    assert engine.precision == "fp32"
    assert "bf16 differs from fp32" in str(engine.warnings[0])
    monkeypatch.delattr(Engine, "_compare_with_fp32")
    with pytest.raises(EngineError, match="differs from fp32"):
        Engine(load_checkpoint(tiny), "cpu", "bf16")


@pytest.mark.parametrize("fault", ["raises", "is wrong", "is NaN"])
@pytest.mark.parametrize(
    ("is_faulty", "settled", "steps"),
    [
        (lambda mode: mode.compiled, "fp16 with CUDA graphs, cuDNN attention", 1),
        (lambda mode: mode.cudnn_attention, "fp16 with CUDA graphs", 2),
        (lambda mode: mode.graphs, "fp16", 3),
        (lambda mode: mode.precision == "fp16", "fp32 with CUDA graphs", 4),
        (lambda mode: not mode.is_plain, "fp32", 5),
    ],
)
def test_a_gpus_modes_are_stepped_down_with_a_warning_each(
    tiny, monkeypatch, is_faulty, settled, steps, fault
):
    from drivor_ros.network.backends import cpu, cuda

    def build(network, device, mode, *_):
        encoder = EagerEncoder(network, device, mode.precision)
        if is_faulty(mode):
            if fault == "raises":
                raise RuntimeError("injected")
            encoder.module.neck.weight *= 1.1 if fault == "is wrong" else np.nan
        return StagedBackend(network, encoder, device)

    monkeypatch.setattr(cpu, "precisions", lambda _: ["fp16", "fp32"])
    monkeypatch.setattr(cpu, "modes", cuda.modes)
    monkeypatch.setattr(cpu, "IS_SLOW_TO_CHECK", cuda.IS_SLOW_TO_CHECK)
    monkeypatch.setattr(cpu, "build", build)
    engine = Engine(load_checkpoint(tiny), "cpu")
    assert (str(engine.mode), len(engine.warnings)) == (settled, steps)
    assert ("injected" if fault == "raises" else "differs from fp32") in engine.warnings[0].detail
    assert engine.warnings[-1].detail.endswith(f"going on in {settled}")


@pytest.mark.parametrize("device", ["gpu", "cuda:77"])
def test_an_absent_device_is_an_error(tiny, device):
    with pytest.raises(EngineError, match=device):
        Engine(load_checkpoint(tiny), device)


def test_openvinos_telemetry_is_its_stub():
    script = (
        "import drivor_ros.network.backends.cpu, openvino.tools.ovc.telemetry_utils as t;"
        "assert t.tm.__name__.endswith('telemetry_stub'), t.tm"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


FIRST_FRAME = """
import sys, threading, torch
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine

encoder = Engine(load_checkpoint(sys.argv[1]), "cpu", "fp32")._backend._encoder
image, together = torch.zeros(56, 112, 3, dtype=torch.uint8), threading.Barrier(4)

def encode(camera):
    together.wait()
    print(tuple(encoder.encode_camera(camera, image).shape))

sys.setswitchinterval(1e-6)
for camera in range(4):
    threading.Thread(target=encode, args=[camera]).start()
"""


def test_cameras_that_make_the_first_call_of_a_process_at_once_do_not_deadlock(tiny):
    words = [sys.executable, "-c", FIRST_FRAME, tiny]
    assert subprocess.check_output(words, text=True, timeout=200).count("(4, 32)") == 4

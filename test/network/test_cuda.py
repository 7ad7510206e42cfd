"""What only a GPU can show."""

import cv2
import numpy as np
import pytest
import torch

from drivor_ros.benchmark import vehicle
from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.view import develop
from drivor_ros.core.warp import Warp
from drivor_ros.errors import InputError
from drivor_ros.inputs.images import read_file
from drivor_ros.network import encoder
from drivor_ros.network.backends.eager import eager_backend
from drivor_ros.network.backends.mode import Mode
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine
from drivor_ros.network.parity import ALLOWED_IN_16_BITS, Deviation, probe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
SCENE = probe(CAMERAS, (640, 480), seed=3)
JPEG = cv2.imencode(".jpg", SCENE.images["front"])[1]


@pytest.fixture(scope="module")
def engine(tiny):
    return Engine(load_checkpoint(tiny), "cuda", "fp16")


def test_graphs_follow_changing_images_and_sizes(tiny):
    engine = Engine(load_checkpoint(tiny), "cuda", "fp32")
    eager = eager_backend(engine.checkpoint.network, torch.device("cpu"), "fp32")
    scenes = [probe(CAMERAS, size, seed) for seed, size in enumerate([(640, 480), (112, 56)] * 3)]
    results = [engine.propose(scene) for scene in scenes]  # none may share another's memory
    assert (engine.mode, engine.warnings) == (Mode("fp32", graphs=True), [])
    for scene, found in zip(scenes, results, strict=True):
        expected = eager.propose(scene)
        assert Deviation.between(found, expected).within(Deviation(1e-3, 1e-3, 1e-3))


@pytest.mark.parametrize("options", [[], [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]])
def test_a_jpeg_is_warped_as_on_the_processor(engine, options):
    picture = read_file(cv2.imencode(".jpg", SCENE.images["front"], options)[1])
    camera = vehicle.rig(picture.size)["front"]
    warp = Warp(camera.lens, np.array(camera.rotation), NUPLAN_RIG["front"], (112, 56))
    found, expected = engine.look("front", picture, warp), develop(picture, warp)
    assert np.abs(found.image - expected.image.astype(int)).mean() < 1.5


def test_a_torn_jpeg_is_refused_and_the_next_one_is_not(engine):
    for torn in JPEG[: len(JPEG) // 2], np.delete(JPEG, slice(9000, 19000)):
        with pytest.raises(InputError, match="cannot be decoded"):
            engine.look("front", read_file(torn), None)
    assert engine.look("front", read_file(JPEG), None).tokens is not None


def breaks_capture(attended):
    attended.sum().item()  # waiting for the device cannot be recorded
    return attended


def cudnn_is_wrong(attended):
    return (
        attended * 2
        if torch.backends.cuda.cudnn_sdp_enabled() and attended.dtype == torch.half
        else attended
    )


@pytest.mark.parametrize(
    ("fault", "mode"),
    [
        (None, Mode("fp16", graphs=True, cudnn_attention=True)),
        (cudnn_is_wrong, Mode("fp16", graphs=True)),
        (breaks_capture, Mode("fp16")),
    ],
)
def test_it_steps_down_on_the_same_gpu(tiny, monkeypatch, fault, mode):
    def no_compiler(*_, **__):
        raise RuntimeError("Failed to find C compiler")

    monkeypatch.setattr(torch, "compile", no_compiler)
    if fault:
        attend = encoder._attend
        monkeypatch.setattr(encoder, "_attend", lambda *inputs: fault(attend(*inputs)))
    engine = Engine(checkpoint := load_checkpoint(tiny))
    assert (engine.device.type, engine.mode) == ("cuda", mode)
    expected = eager_backend(checkpoint.network, torch.device("cpu"), "fp32").propose(SCENE)
    assert Deviation.between(engine.propose(SCENE), expected).within(ALLOWED_IN_16_BITS)

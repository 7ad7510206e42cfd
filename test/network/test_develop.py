"""The GPU's decoding and warp, in torch, against OpenCV's. Without a GPU they run on the CPU."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch._subclasses.fake_tensor import FakeTensorMode

from drivor_ros.core.camera import NUPLAN_RIG, Lens, optical_rotation
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.picture import LAYOUTS, Picture
from drivor_ros.core.view import samples_of
from drivor_ros.core.warp import FILL, Warp
from drivor_ros.errors import InputError
from drivor_ros.inputs.images import read_file
from drivor_ros.network.backends import cuda
from drivor_ros.network.backends.develop import Developer
from drivor_ros.network.backends.eager import EagerEncoder, eager_backend
from drivor_ros.network.backends.fold import fold
from drivor_ros.network.backends.mode import Mode
from drivor_ros.network.backends.resize import resize_in_float
from drivor_ros.network.parity import Deviation, allowed_in, probe
from support.networks import tiny_network

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "uyvy": 2, "yuyv": 2}


def noise(layout, width, height, seed=0):
    rows = height * 3 // 2 if layout.startswith("nv") else height
    shape = rows, width, CHANNELS.get(layout, 1)
    data = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    return Picture(data, layout, (width, height))


def warp_from(size, target_size, roll=3):
    lens = Lens(size=size, focal=(0.7 * size[0],) * 2, centre=(size[0] / 2, size[1] / 2))
    return Warp(lens, optical_rotation(roll, 2, 9), NUPLAN_RIG["front"], target_size)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=10)
@given(st.integers(2, 40), st.integers(2, 40), st.booleans())
def test_every_layout_gives_opencvs_colours(layout, half_width, half_height, is_odd):
    more = 1 if is_odd and layout not in ("uyvy", "yuyv", "nv12", "nv21") else 0
    picture = noise(layout, 2 * half_width + more, 2 * half_height + more)
    found = Developer(DEVICE).to_rgb(picture).cpu().numpy()
    assert np.abs(found - picture.to_rgb().astype(int)).max() <= 1


def test_one_developer_follows_changing_sizes_and_warps():
    developer = Developer(DEVICE)
    for size in (320, 240), (1000, 600), (1921, 1081), (1921, 1081), (320, 240):
        image, warp = probe(("front",), size).images["front"], warp_from(size, (280, 168))
        on_device, expected = developer.to_rgb(Picture.of(image)), warp(image)
        difference = np.abs(developer.warp(on_device, warp).cpu().numpy() - expected.astype(int))
        assert (expected == FILL).all(axis=-1).any()
        assert difference.max() <= 4  # OpenCV places a pixel to a 32nd, and rounds each step
        assert difference.mean() < 0.4
        assert (developer.samples_of(on_device).cpu().numpy() == samples_of(image)).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nothing_stays_behind_on_the_processor(layout):
    """Fake tensors refuse to mix devices, as real ones do."""
    picture, warp, gpu = (
        noise(layout, 640, 360),
        warp_from((640, 360), (112, 56)),
        torch.device("cuda:0"),
    )
    assert warp.halvings
    assert warp.blur
    # cuDNN's warp has no fake form.
    with FakeTensorMode(allow_non_fake_inputs=True), torch.backends.cudnn.flags(enabled=False):
        developer = Developer(gpu)
        rgb = developer.to_rgb(picture)
        found = (
            developer.warp(rgb, warp),
            resize_in_float(rgb, (112, 56)),
            developer.samples_of(rgb),
        )
    shapes = [(56, 112, 3), (56, 112, 3), (96, 160, 3)]
    assert [(t.device, t.dtype, t.shape) for t in found] == [(gpu, torch.uint8, s) for s in shapes]


def test_nor_does_any_part_of_the_network(monkeypatch):
    gpu, network = torch.device("cuda:0"), tiny_network()
    folded = fold(network.encoder)  # beforehand, since fake weights have no values to fold
    monkeypatch.setattr("drivor_ros.network.backends.eager.fold", lambda _: folded)
    monkeypatch.setattr(torch.__future__, "_overwrite_module_params_on_conversion", True)
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
        encoder = EagerEncoder(network, gpu, "fp32")
        image = torch.zeros(56, 112, 3, dtype=torch.uint8, device=gpu)
        scene = torch.cat([encoder.encode_camera(index, image) for index in range(4)])
        found = network.decoder.to(gpu)(scene[None], torch.zeros(1, 11, device=gpu))
    assert [(t.device, t.shape) for t in found] == [(gpu, (1, 64, 8, 3)), (gpu, (1, 64, 6))]


@pytest.fixture
def without_streams(monkeypatch):
    """So that the GPU's back end runs on the processor. `test_cuda.py` has streams and graphs."""
    for name in "Stream", "stream", "synchronize":
        monkeypatch.setattr(torch.cuda, name, getattr(torch.cpu, name))
    monkeypatch.setattr(cuda, "fetch", lambda *tensors: [t.clone().numpy() for t in tensors])


def raises(device, data):
    raise RuntimeError("nvjpeg is missing")


def swaps_colours(device, data):
    return torch.from_numpy(cv2.imdecode(data, cv2.IMREAD_COLOR))


@pytest.mark.parametrize(
    ("fault", "words"), [(raises, "that fails"), (swaps_colours, "that changes")]
)
def test_the_processor_takes_over_from_a_faulty_jpeg_decoder(
    without_streams, monkeypatch, fault, words
):
    monkeypatch.setattr(cuda, "decode_jpeg_on", fault)
    backend = cuda.CudaBackend(tiny_network(), torch.device("cpu"), Mode("fp16"), 2)
    [warning] = backend.warnings
    assert words in warning
    picture = read_file(cv2.imencode(".jpg", probe(CAMERAS, (320, 180)).images["back"])[1])
    assert (backend.look("back", picture, None).samples == samples_of(picture.to_rgb())).all()


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_gpus_back_end_gives_what_the_processors_does(without_streams, precision):
    network, processor = tiny_network(), torch.device("cpu")
    found, expected = (
        cuda.CudaBackend(network, processor, Mode(precision), 2),
        eager_backend(network, processor, "fp32"),
    )
    scene = probe(CAMERAS, (320, 180))
    assert found.warnings == []
    assert Deviation.between(found.propose(scene), expected.propose(scene)).within(
        allowed_in(precision)
    )

    jpeg, warp = cv2.imencode(".jpg", scene.images["back"])[1], warp_from((320, 180), (112, 56))
    ours, theirs = (each.look("back", read_file(jpeg), warp) for each in (found, expected))
    assert np.abs(ours.image - theirs.image.astype(int)).mean() < 1.5
    np.testing.assert_allclose(ours.tokens, theirs.tokens, atol=0.02)
    with pytest.raises(InputError, match="cannot be decoded"):
        found.look("back", read_file(np.delete(jpeg, slice(3000, 6000))), warp)

"""What a machine whose GPU cannot be used is told. Its files are made up, and torch's answers."""

import warnings

import pytest
import torch

from drivor_ros.core.problems import Cause
from drivor_ros.errors import EngineError
from drivor_ros.network import devices
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine

CARD = {"sys/bus/pci/devices/01/vendor": "0x10de\n", "sys/bus/pci/devices/01/class": "0x030200\n"}
JETSON = {"etc/nv_tegra_release": "# R36 (release), REVISION: 4.3"}


def driver(version):
    text = f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}  Sun May 12 2024\n"
    return {"proc/driver/nvidia/version": text + "GCC version:  gcc version 12.3.0\n"}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def make(files, cuda="13.0", gpus=0):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(devices, "_ROOT", tmp_path)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)

    return make


@pytest.mark.parametrize(
    ("files", "cuda", "advice"),
    [
        (driver("535.183.01"), "13.0", "needs NVIDIA's driver 580, and this is 535; .*whl/cu126"),
        (driver("470.256.02"), "12.6", "needs NVIDIA's driver 525, .*upgrade the driver to 580"),
        (driver("580.65.06"), None, "built without CUDA; .*reinstall torch torchvision`"),
        (driver("580.65.06"), "13.0", "a container needs `--gpus all`"),
        (CARD, "13.0", "driver is not loaded"),
        (JETSON, "13.0", "NVIDIA's torch for this JetPack"),
    ],
)
def test_a_gpu_that_torch_does_not_see_is_explained(machine, files, cuda, advice):
    machine(files, cuda)
    device, reason = devices.choose_device("auto")
    assert device.type == "cpu"
    with pytest.raises(EngineError, match=advice) as refusal:
        devices.choose_device("cuda")
    assert str(refusal.value).endswith(reason)
    assert devices.choose_device("cpu")[1] == ""


@pytest.mark.parametrize(
    ("capability", "files", "advice"),
    [
        ((6, 1), {}, r"no kernels for the Card \(compute capability 6.1\); .*whl/cu126"),
        ((12, 0), {}, "reinstall torch torchvision`"),
        ((8, 7), JETSON, "JetPack"),
        ((3, 7), {}, "neither has any other"),
    ],
)
def test_a_card_that_the_build_leaves_out(machine, monkeypatch, capability, files, advice):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    machine(files, gpus=1)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Card")
    with pytest.raises(EngineError, match=advice):
        devices.choose_device("cuda")
    assert devices.choose_device("auto")[0].type == "cpu"


def test_torchs_own_reason_is_passed_on(machine, monkeypatch):
    machine(driver("580.65.06"))
    reason = "Error 803: system has unsupported display driver / cuda driver combination"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn(reason, stacklevel=1))
    assert devices.choose_device("auto")[1] == f"CUDA does not start: {reason}"


def test_only_a_machine_with_a_gpu_is_warned(machine, monkeypatch, tiny):
    checkpoint = load_checkpoint(tiny)
    machine({})
    assert Engine(checkpoint, "auto", "fp32").warnings == []
    machine(CARD)
    assert [p.cause for p in Engine(checkpoint, "auto", "fp32").warnings] == [Cause.GPU_UNUSED]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert Engine(checkpoint, "auto", "fp32").warnings == []

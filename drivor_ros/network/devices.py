"""Chooses the device, and says why a GPU that is there cannot be used."""

import os
import re
import warnings
from pathlib import Path

import torch

from drivor_ros.errors import EngineError, first_line

_ROOT = Path("/")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"  # on the PCI bus
_LEAST_DRIVERS = {11: 450, 12: 525, 13: 580}  # by CUDA's major version
# torch's builds on CUDA 12.6 have the kernels of compute capability 5.0 to 9.0.
_OLDER_BUILD = "run `pip install --force-reinstall torch torchvision --index-url {}`".format(
    "https://download.pytorch.org/whl/cu126"
)
_USUAL_BUILD = "run `pip install --force-reinstall torch torchvision`"


def choose_device(name: str) -> tuple[torch.device, str]:
    """With the reason, if `auto` had to pass over a GPU."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
        raise EngineError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if name == "cpu" or (name == "auto" and _are_gpus_hidden()):
        return torch.device("cpu"), ""
    index = int(name.partition(":")[2] or 0)
    if not (fault := _fault_of_gpu(index)):
        return torch.device("cuda", index), ""
    if name == "auto":
        return torch.device("cpu"), fault if _has_a_gpu() else ""
    raise EngineError(f"device {name} was asked for, but {fault}")


def _fault_of_gpu(index: int) -> str:
    with warnings.catch_warnings(record=True) as said:  # torch gives its reason only as a warning
        warnings.simplefilter("always")
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if index < count:
            return _fault_of_a_first_kernel(index)
    if count:
        return f"torch sees only {count} CUDA device(s)"
    if not _has_a_gpu():
        return "this machine has no NVIDIA GPU"
    return _why_unseen(str(said[0].message) if said else "")


def _fault_of_a_first_kernel(index: int) -> str:
    try:
        torch.ones(1, device=f"cuda:{index}").add(1).item()
    except RuntimeError as error:
        if "no kernel image" not in str(error):
            return f"the GPU fails: {first_line(error)}"
        major, minor = torch.cuda.get_device_capability(index)
        lack = (
            f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(index)} "
            f"(compute capability {major}.{minor})"
        )
        if _is_a_jetson():
            return f"{lack}; install NVIDIA's torch for this JetPack"
        if major < 5:
            return f"{lack}, and neither has any other that drivor_ros runs on"
        return f"{lack}; {_OLDER_BUILD if major <= 9 else _USUAL_BUILD}"
    return ""


def _why_unseen(torchs_reason: str) -> str:
    build, driver = f"torch {torch.__version__}", _driver()
    if _are_gpus_hidden():
        return "CUDA_VISIBLE_DEVICES hides the GPU"
    if _is_a_jetson():
        return f"{build} cannot use a Jetson's GPU; install NVIDIA's torch for this JetPack"
    if driver is None:
        return "NVIDIA's driver is not loaded; install it, and reboot"
    if torch.version.cuda is None:
        return f"{build} is built without CUDA; {_build_for(driver)}"
    least = _LEAST_DRIVERS.get(int(torch.version.cuda.partition(".")[0]), 0)
    if driver < least:
        return f"{build} needs NVIDIA's driver {least}, and this is {driver}; {_build_for(driver)}"
    if torchs_reason:
        return f"CUDA does not start: {torchs_reason.splitlines()[0]}"
    return "this process cannot reach the GPU; a container needs `--gpus all`"


def _build_for(driver: int) -> str:
    if driver >= _LEAST_DRIVERS[13]:
        return _USUAL_BUILD
    if driver >= _LEAST_DRIVERS[12]:
        return f"upgrade the driver, or {_OLDER_BUILD}"
    return f"upgrade the driver to {_LEAST_DRIVERS[13]} or later"


def _driver() -> int | None:
    """Its major version."""
    file = _ROOT / "proc/driver/nvidia/version"
    found = re.search(r"\b(\d{3,})\.\d+", file.read_text()) if file.exists() else None
    return int(found[1]) if found else None


def _is_a_jetson() -> bool:
    return (_ROOT / "etc/nv_tegra_release").exists()


def _are_gpus_hidden() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")


def _has_a_gpu() -> bool:
    if torch.cuda.device_count() or _is_a_jetson() or _driver():
        return True
    return any(
        (card / "vendor").read_text().startswith(_NVIDIA)
        and (card / "class").read_text().startswith(_DISPLAY_CLASS)
        for card in _ROOT.glob("sys/bus/pci/devices/*")
    )

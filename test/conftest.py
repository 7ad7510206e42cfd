import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Before rclpy starts: a test's path must never reach a real car.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "FASTRTPS_DEFAULT_PROFILES_FILE"):
    os.environ.pop(name, None)
# Shared by all the processes that the tests start, and by later runs.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / "build/numba"))
if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):  # or their threads spin on each other
    share = str(max(len(os.sched_getaffinity(0)) // int(workers), 1))
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
        os.environ[name] = share
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One for the whole run, so that each network is compiled once."""
    folder = tmp_path_factory.getbasetemp()
    os.environ["DRIVOR_CACHE"] = str((folder.parent if workers else folder) / "cache")
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("ros_log"))


@pytest.fixture(scope="session")
def shared():
    from support import SHARED

    if not SHARED.is_dir():
        pytest.skip(f"the reference data is not at {SHARED}; set DRIVOR_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def standin(shared, tmp_path_factory):
    """A full-size checkpoint in the authors' format, with DINOv2's real weights."""
    path = tmp_path_factory.mktemp("standin") / "standin.pth"
    subprocess.run([sys.executable, shared / "reference/standin_checkpoint.py", path], check=True)
    return path


@pytest.fixture(scope="session")
def seeded(tmp_path_factory):
    """Another, which needs no outside data."""
    import torch

    from support.seeded_network import seeded_state

    path = tmp_path_factory.mktemp("seeded") / "seeded.pth"
    torch.save({"state_dict": seeded_state()}, path)
    return path


@pytest.fixture(scope="session")
def tiny(tmp_path_factory) -> Path:
    """A small checkpoint whose candidates go at about 5 m/s."""
    from support.networks import save_tiny

    return save_tiny(tmp_path_factory.mktemp("tiny") / "tiny.safetensors")


@pytest.fixture(scope="session")
def tiny_engine(tiny):
    from drivor_ros.network.checkpoint import load_checkpoint
    from drivor_ros.network.engine import Engine

    return Engine(load_checkpoint(tiny), "cpu", "fp32")


@pytest.fixture(scope="session")
def sim_bags(tmp_path_factory):
    """Three of the expert's drives, with objects and map."""
    from drivor_ros.sim.record import record_drive
    from drivor_ros.sim.trial import Trial

    folder = tmp_path_factory.mktemp("drives")
    for seed in range(300_000, 300_003):
        record_drive(seed, Trial(seconds=4, density=2), folder, rate=5)
    return sorted(folder.iterdir())


@pytest.fixture
def drivor(capsys):
    """Runs the command line in this process."""
    from types import SimpleNamespace

    from drivor_ros.cli.main import main

    def run(*words):
        capsys.readouterr()
        code = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def quick(monkeypatch):
    """Evaluates without the page, which takes longest."""
    monkeypatch.setattr("drivor_ros.evaluation.run.write_report", lambda *_: None)

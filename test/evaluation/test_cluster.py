import json
import os
import secrets
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# Ray probes outside addresses as it starts, so it gets a network with nothing but loopback. Its
# processes get a namespace too, so that all of them end with the test.
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
SCRIPT = """
ip link set lo up
ray start --head --num-cpus=1 --node-ip-address=127.0.0.1 --port=6399 --include-dashboard=false \
  --disable-usage-stats --object-store-memory=100000000
exec "$@" --ray 127.0.0.1:6399
"""


def test_a_ray_cluster_gives_the_same_figures(drivor, sim_bags, tmp_path):
    tools = all(map(shutil.which, ("ray", "ip", "unshare")))
    if not tools or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("it needs network namespaces and iproute2: sudo apt install iproute2")
    (tmp_path / "bad.mcap").write_text("no bag")
    words = [
        "eval",
        sim_bags[0],
        tmp_path / "bad.mcap",
        sim_bags[1],
        "--checkpoint",
        "demo",
        "--out",
    ]
    drivor(*words, tmp_path / "here")
    command = [*ISOLATED, "bash", "-ec", SCRIPT, "-", sys.executable, "-m", "drivor_ros", *words]
    environment = os.environ | {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    result = subprocess.run(
        [*command, tmp_path / "ray"], env=environment, capture_output=True, text=True, timeout=200
    )
    assert "bad.mcap cannot be read" in result.stderr
    here, there = (
        json.loads((tmp_path / name / "summary.json").read_text()) for name in ("here", "ray")
    )
    assert there["planned"] == 40
    for key in ("planner", "best_candidate", "prediction", "failed_bags"):
        assert there[key] == here[key]

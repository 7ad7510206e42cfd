"""Against the authors' own outputs, on every device and precision that this machine has."""

import numpy as np
import pytest
import torch

from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine, platform
from drivor_ros.network.parity import Deviation
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.settings.styles import STYLES
from support.parity import CASES, load_case
from support.seeded_network import STORED, authors_output, frame

ALLOWED = {"fp32": Deviation(0.003, 0.01, 0.03), "16-bit": Deviation(0.025, 0.12, 0.3)}
ENGINES = [("cpu", "fp32"), ("cpu", "auto"), ("cuda", "fp32"), ("cuda", "auto"), ("cuda", "bf16")]


@pytest.fixture(params=ENGINES, ids="-".join)
def assert_parity(request):
    device, precision = request.param
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    native = platform(torch.device(device)).precisions(torch.device(device))
    if precision == "auto" and native[0] == "fp32":
        pytest.skip("this processor has no bf16")
    if precision == "bf16" and precision not in native:
        pytest.skip("this GPU has no bf16")

    def check(checkpoint, cases):
        engine = Engine(load_checkpoint(checkpoint), device, precision)
        assert not engine.warnings
        for observation, expected in cases:
            deviation = Deviation.between(engine.propose(observation), expected)
            print(engine, deviation)
            assert deviation.within(ALLOWED["fp32" if engine.precision == "fp32" else "16-bit"])

    return check


def test_a_seeded_network_on_a_generated_frame(assert_parity, seeded):
    assert_parity(seeded, [(frame(), authors_output())])


@pytest.mark.slow
def test_the_real_backbone_on_real_frames(assert_parity, standin):
    assert CASES
    assert_parity(standin, map(load_case, CASES))


@pytest.mark.parametrize("path", [STORED / "output.npz", *CASES], ids=lambda path: path.stem)
def test_the_total_is_the_authors(path):
    case = np.load(path)
    found = totals(probabilities(case["logits"]), STYLES["navsim_v1"])
    np.testing.assert_allclose(found, case["score"], atol=1e-5)

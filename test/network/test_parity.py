"""Against the authors' own outputs, on every device and precision that this machine has."""

import numpy as np
import pytest
import torch

from drivor_ros.errors import EngineError
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.network.engine import Engine
from drivor_ros.network.parity import Deviation
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.settings.styles import STYLES
from support.parity import CASES, load_case

ALLOWED = {"fp32": Deviation(0.003, 0.01, 0.03), "16-bit": Deviation(0.025, 0.12, 0.3)}
ENGINES = [("cpu", "fp32"), ("cpu", "auto"), ("cuda", "fp32"), ("cuda", "auto"), ("cuda", "bf16")]


@pytest.fixture(scope="module", params=ENGINES, ids="-".join)
def engine(request, standin):
    if request.param[0] == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    try:
        return Engine(load_checkpoint(standin), *request.param)
    except EngineError as error:
        if "natively" in str(error):
            pytest.skip(str(error))
        raise


def test_every_case_is_within_tolerance(engine):
    assert CASES
    assert not engine.warnings
    for case in CASES:
        observation, expected = load_case(case)
        deviation = Deviation.between(engine.propose(observation), expected)
        print(engine, case.stem, deviation)
        assert deviation.within(ALLOWED["fp32" if engine.precision == "fp32" else "16-bit"])


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_total_is_the_authors(path):
    case = np.load(path)
    found = totals(probabilities(case["logits"]), STYLES["navsim_v1"])
    np.testing.assert_allclose(found, case["score"], atol=1e-5)

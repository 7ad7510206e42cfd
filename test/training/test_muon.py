import pytest
import torch

from drivor_ros.training.muon import Muon


@pytest.mark.parametrize("shape", [(32, 80), (80, 32)])
def test_its_steps_are_torchs_but_for_rounding(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.clone())
    optimisers = Muon([ours], 0.1), torch.optim.Muon([theirs], 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()  # bf16 keeps 8 bits

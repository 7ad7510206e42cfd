"""The report's first sentence, and what counts as an incident."""

from collections import defaultdict

import numpy as np
import pytest

from drivor_ros.evaluation.incidents import incident_kinds
from drivor_ros.evaluation.report.verdict import verdict_on


def verdict_for(gains):
    """Of the planner over the baseline, each for 20 s."""
    ours = 0.5 + np.repeat(gains, 20)
    table = {
        "time": np.arange(len(ours), dtype=float),
        "planner.pdms": ours,
        "constant_velocity.pdms": np.full(len(ours), 0.5),
    }
    summary = {
        "incidents": defaultdict(int),
        "frames": len(ours),
        "planned": len(ours),
        "coverage": 1.0,
        "planner": {"pdms": ours.mean()},
        "constant_velocity": {"pdms": 0.5},
    }
    return verdict_on(summary, [table])


@pytest.mark.parametrize(
    ("gains", "tone", "words"),
    [
        ([0.3, 0.31, 0.29, 0.3], "good", "better than keeping its speed and going straight on."),
        ([-0.3, -0.31, -0.29, -0.3], "bad", "worse than"),
        ([0.5, -0.2, 0.5, 0.1], "unsure", "straight on, but it needs more driving to be sure"),
        ([0.3], "unsure", "needs more driving"),
        ([0.004, 0.005, 0.004, 0.005], "unsure", "about as well as"),
    ],
)
def test_a_large_but_unsure_gain_is_not_called_a_tie(gains, tone, words):
    verdict = verdict_for(gains)
    assert verdict.tone == tone
    assert words in verdict.headline


def test_cutting_across_a_junction_is_not_the_wrong_way():
    table = defaultdict(lambda: np.ones(2))
    table["outcome"], table["collides_before_the_end"] = np.full(2, "planned"), np.zeros(2, bool)
    table["planner.direction"], table["planner.v2_direction"] = np.zeros(2), np.array([1.0, 0.0])
    assert incident_kinds(table).tolist() == ["", "wrong way"]

"""NAVSIM v2's scores. The stored ones are what its own v2.2 scorer gave for the made-up scenes."""

import json

import numpy as np
import pytest

from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.run import evaluate
from drivor_ros.evaluation.scoring.epdms import OF_ONE_PLAN, epdms
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.sim.record import record_drive
from drivor_ros.sim.trial import Trial
from support import ROOT
from support.drives import altered
from support.errands import RED_LIGHT
from support.made_up_scenes import made_up_case, our_v2_scores, with_v2_inputs

NAVSIMS = json.loads((ROOT / "test/stored/navsim_v2_scores.json").read_text())


@pytest.mark.parametrize("seed", range(len(NAVSIMS)))
def test_every_sub_score_and_the_total_equal_navsims(seed):
    scores = our_v2_scores(with_v2_inputs(made_up_case(seed), seed))
    np.testing.assert_allclose(scores, NAVSIMS[str(seed)], atol=1e-5)


def test_those_scenes_pass_and_fail_each_sub_score():
    scores = np.vstack(list(NAVSIMS.values()))
    assert (scores == 1).any(axis=0).all()
    assert (scores < 1).any(axis=0).all()


def test_extended_comfort_is_left_out_without_an_earlier_plan_but_no_other_score_is():
    sub_scores = np.array([1, 1, 1, 1, 0.5, 1, 1, 1.0])
    assert epdms(sub_scores, np.array([np.nan, 0, 1])) == pytest.approx(
        [11.5 / 14, 11.5 / 16, 13.5 / 16]
    )
    assert np.isnan(epdms(np.where(np.arange(8) == 3, np.nan, sub_scores), np.array(1.0)))


@pytest.mark.usefixtures("quick")
def test_going_on_at_a_recorded_red_light_fails_and_an_unknown_light_is_absent(tmp_path):
    record_drive(RED_LIGHT, Trial(seconds=9, density=0), tmp_path, rate=2)
    [bag] = tmp_path.iterdir()
    dark = altered(
        bag, tmp_path / "dark", lambda role, each, _: None if role == "signals" else each
    )
    summary = evaluate([bag, dark], tmp_path / "out", load_settings(checkpoint="demo"), Window())
    figures = summary["bags"][bag.name]
    assert figures["constant_velocity"]["v2_signals"] < figures["driver"]["v2_signals"] == 1
    assert figures["constant_velocity"]["epdms"] < 0.8 < figures["driver"]["epdms"]
    lit, unlit = (
        np.concatenate(list(outputs.pieces()))["v2_truth"][:, 1, OF_ONE_PLAN.index("signals")]
        for outputs in Run(tmp_path / "out").bags
    )
    assert np.isnan(unlit[lit == 0]).all()

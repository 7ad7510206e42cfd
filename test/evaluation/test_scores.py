"""NAVSIM v1's scores. The stored ones are what its own scorer gave for the made-up scenes."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivor_ros.core.geometry import to_parent, wrap
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.evaluation.scoring.pdms import pdms, score
from drivor_ros.settings.groups import Vehicle
from drivor_ros.world.polygons import in_any, pack
from drivor_ros.world.scene import Objects, Road, Scene
from support import ROOT
from support.made_up_scenes import made_up_case
from support.networks import arc
from support.score_cases import CASES, load_case, scene_of

NAVSIMS = json.loads((ROOT / "test/stored/navsim_v1_scores.json").read_text())


@pytest.mark.parametrize("seed", range(len(NAVSIMS)))
def test_scores_of_made_up_scenes_are_navsims(seed):
    case = made_up_case(seed)
    found = score(np.array(case["candidates"]), scene_of(case), Vehicle(), reference=0).sub_scores
    np.testing.assert_allclose(np.column_stack([found, pdms(found)]), NAVSIMS[str(seed)], atol=1e-4)


def test_those_scenes_pass_and_fail_each_sub_score():
    scores = np.vstack(list(NAVSIMS.values()))
    assert (scores == 1).any(axis=0).all()
    assert (scores == 0).any(axis=0).all()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_scores_of_real_traffic_are_navsims(path):
    candidates, scene, expected = load_case(path)
    found = score(candidates, scene, Vehicle(), reference=0)
    for name, column in zip(SUB_SCORES, found.sub_scores.T, strict=True):
        np.testing.assert_allclose(column, expected[name], atol=1e-3, err_msg=name)
    np.testing.assert_allclose(pdms(found.sub_scores), expected["pdms"], atol=1e-3)
    np.testing.assert_allclose(found.progress_m, expected["progress_m"], atol=0.01)
    errors = found.tracked[:, 5::5] - expected["tracked_poses"]
    assert np.linalg.norm(errors[..., :2], axis=-1).max() < 0.01
    assert np.abs(wrap(errors[..., 2])).max() < 1e-3


def street(origin=(0, 0, 0)):
    """A 4 m lane with a car parked 25 m ahead."""

    def placed(*poses):
        return to_parent(np.array(origin, float), np.array(poses, float))

    lane = pack([[placed((-9, -2, 0), (99, -2, 0), (99, 2, 0), (-9, 2, 0))[:, :2]]])
    parked = np.tile(placed((25, 0, 0)), (1, 51, 1))
    objects = Objects(parked, np.array([[4.0, 2.0]]), np.array([False]), np.array([True]))
    line = placed((-9, 0, 0), (99, 0, 0))[:, :2].copy()
    return Scene(np.array(origin, float), 6.0, 0.0, line, objects, Road(lane, lane, pack([]), lane))


CANDIDATES = np.array([arc(6, -1.5), arc(6), arc(6, 0, 0.05)])


@given(st.floats(-4e6, 4e6), st.floats(-4e6, 4e6), st.floats(-7, 7))
def test_scores_do_not_depend_on_where_the_scene_lies(x, y, heading):
    found = score(CANDIDATES, street((x, y, heading)), Vehicle(), 0).sub_scores
    expected = [[1, 1, 1, 1, 1, 1], [0, 1, 1, 0, 0, 1], [1, 0, 0, 1, 0, 1]]
    np.testing.assert_allclose(found[:, :5], np.array(expected)[:, :5])


@pytest.mark.parametrize(
    ("lacking", "absent"),
    [
        ({"objects": None}, {"collision", "ttc", "progress"}),
        ({"road": None}, {"drivable_area", "direction", "progress"}),
    ],
)
def test_a_score_without_its_inputs_is_absent(lacking, absent):
    found = score(CANDIDATES, replace(street(), **lacking), Vehicle(), 0).sub_scores
    assert {name for name, v in zip(SUB_SCORES, found[0], strict=True) if np.isnan(v)} == absent
    assert np.isnan(pdms(found)).all()


def test_a_hole_is_not_part_of_its_polygon():
    square = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    inside = in_any(pack([[3 * square, square]]), np.array([[0.0, 2, 4]]), np.zeros((1, 3)))
    assert inside.tolist() == [[False, True, False]]

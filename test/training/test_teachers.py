"""Learning from the simulator's teachers, and from varied candidates."""

import numpy as np
import pytest
import torch

from drivor_ros.core.teachers import Teachers
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.network.info import read_info
from drivor_ros.planning.scores import COLLISION
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.lessons import lessons_of
from drivor_ros.sim.sensors import default_rig
from drivor_ros.sim.trial import Trial
from drivor_ros.training.augment import with_variants
from drivor_ros.training.losses import against_teachers
from support.errands import RED_LIGHT
from support.networks import arc

ALONG = np.arange(55.0)
BEND = np.column_stack([20 * np.sin(ALONG / 20), 20 - 20 * np.cos(ALONG / 20), ALONG / 20])


@pytest.fixture(scope="module")
def lessons():
    return list(lessons_of(RED_LIGHT, Trial("rough", seconds=14, density=0.3), rate=3))


def loss(candidate, teacher, distances, leaning=(0.0, 0.0)):
    teachers = Teachers(teacher[None], np.array([0]), np.array([distances]), np.array([leaning]))
    return against_teachers(torch.tensor(candidate)[None, None], [teachers]).item()


def test_a_candidate_that_goes_on_where_its_teacher_waits_is_not_pulled_out_of_the_bend():
    round_the_bend, straight_on = BEND[2:18:2], np.outer(ALONG[2:18:2], (1, 0, 0))
    assert loss(round_the_bend, BEND, ALONG[2:18:2]) == pytest.approx(0, abs=1e-6)
    assert loss(round_the_bend, BEND, np.zeros(8)) == pytest.approx(9)
    assert loss(straight_on, BEND, np.zeros(8)) > 12


@pytest.mark.parametrize(("leaning", "goes"), [(-0.1, False), (0.7, True)])
def test_where_one_teacher_in_three_goes_only_a_candidate_that_leans_forwards_does(leaning, goes):
    def expected(steps):
        shown = ALONG[2:18:2], np.zeros(8), np.zeros(8)
        return sum(loss(BEND[steps], BEND, each, (leaning, 0.0)) for each in shown)

    assert (expected(np.arange(2, 18, 2)) < expected(np.zeros(8, int))) == goes


def test_the_briskest_plan_of_a_lesson_is_that_teachers(lessons):
    for lesson in lessons:
        candidate, teacher = torch.tensor(lesson.briskest)[None, None], lesson.teachers.select([-1])
        assert against_teachers(candidate, [teacher]) < 0.25


def test_views_are_nudged_and_some_are_at_rest_on_a_free_road(lessons):
    returns = [lesson.teachers.lines[0, 12, 1] for lesson in lessons]
    assert min(returns) < -0.3 and max(returns) > 0.3
    at_rest = [lesson for lesson in lessons if lesson.observation.velocity[0] == 0]
    assert max(lesson.teachers.distances[0, -1] for lesson in at_rest) > 8


def test_the_scorer_learns_that_running_a_red_light_is_a_collision(lessons):
    lesson = next(
        each
        for each in lessons
        if each.scene.objects.static.any() and each.scene.speed < 3 and each.briskest[-1, 0] < 8
    )
    candidates = np.array([lesson.briskest, arc(lesson.scene.speed, 2.0)])
    waits, runs = score(candidates, lesson.scene, Settings().vehicle, 0).sub_scores[:, COLLISION]
    assert runs < waits == 1


def test_teachers_are_spread_over_any_number_of_candidates(lessons):
    teachers = lessons[0].teachers
    np.testing.assert_array_equal(teachers.spread_over(4).distances, teachers.distances[::16])
    np.testing.assert_array_equal(teachers.spread_over(128).leanings[1::2], teachers.leanings)


def test_training_in_towns_and_on_its_own_drives(drivor, tmp_path, monkeypatch):
    monkeypatch.setattr("drivor_ros.training.town_samples._SECONDS", 2.0)
    words = "--towns", 1, "--own-towns", 1, "--epochs", 1, "--candidates-per-step", 8
    result = drivor("train", "--checkpoint", "demo", *words, "--out", tmp_path / "out")
    assert (result.code, "validation/trajectory_loss" in result.out) == (0, True), result.err
    assert read_info(tmp_path / "out/model.safetensors").rig == default_rig()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "either bags or --towns"),
        (["a_bag", "--towns", 1], "either bags or --towns"),
        (["--own-towns", 1], "needs a checkpoint"),
    ],
)
def test_what_to_learn_from_must_be_clear(drivor, tmp_path, words, cause):
    result = drivor("train", *words, "--checkpoint", "scratch", "--out", tmp_path / "out")
    assert (result.code, cause in result.err) == (1, True)
    assert not (tmp_path / "out").exists()


def test_variants_are_slower_and_faster_and_never_reverse():
    torch.manual_seed(0)
    candidates = np.tile(np.array([arc(5), arc(0)], np.float32)[:, None], (1, 400, 1, 1))
    variants = with_variants(candidates, 0.5)
    assert (variants == candidates).all(axis=(2, 3))[0].mean() == pytest.approx(0.5, abs=0.1)
    assert (np.diff(variants[..., 0], prepend=0) >= -1e-5).all()
    moving, resting = variants[:, :, -1, 0]
    assert (moving.min() < 8, moving.max() > 32, resting.max() > 12) == (True, True, True)
    assert 0.1 < (np.abs(variants[0, :, -1, 1]) > 0.1).mean() < 0.3

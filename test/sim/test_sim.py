import json

import numpy as np
import pytest

from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.geometry import to_parent
from drivor_ros.sim.render import Renderer
from drivor_ros.sim.results import Episode
from drivor_ros.sim.sensors import default_rig
from drivor_ros.sim.traffic import Others
from drivor_ros.sim.trial import Trial
from drivor_ros.sim.world import World
from drivor_ros.world.prediction import Kind
from support.errands import OPEN_ROAD, RED_LIGHT, drive_heedlessly


def drive(drivor, *words):
    return json.loads(drivor("sim", "drive", "--json", "--workers", 1, *words).out)


def test_the_expert_arrives_where_constant_velocity_fails(drivor):
    expert, steady = (
        drive(drivor, "--seeds", "0:2", "--driver", d) for d in ("expert", "constant-velocity")
    )
    assert (expert["episodes"], expert["success_rate"]) == (2, 1)
    assert all(episode["arrived"] for episode in expert["by_seed"])
    assert steady["success_rate"] == 0


def test_the_demo_checkpoint_stops_for_a_red_light_that_only_its_cameras_tell_of(drivor):
    words = "--seeds", RED_LIGHT, "--density", 0, "--seconds", 25, "--camera-only"
    [seeing], [blind] = (
        drive(drivor, *words, "--driver", driver)["by_seed"] for driver in ("planner", "blind")
    )
    assert seeing["outcome"] == "success" != blind["outcome"]
    assert drive_heedlessly(World(RED_LIGHT, 25, 0), 7.0).failure().kind == "red light"


def test_the_weights_alone_change_the_pace(drivor):
    words = "--seeds", OPEN_ROAD[1], "--density", 0, "--seconds", 12, "--style"
    cautious, assertive = (drive(drivor, *words, style) for style in ("cautious", "assertive"))
    assert assertive["mean_speed"] > 1.1 * cautious["mean_speed"]


def test_a_driver_who_needs_half_as_long_again_as_the_expert_is_too_slow():
    episode = Episode(OPEN_ROAD[1], Trial(density=0))
    while episode.world.goes_on:
        episode.world.brake()
    result = episode.result()
    assert result["outcome"] == "too slow"
    assert result["seconds"] == pytest.approx(1.5 * result["expert_seconds"], abs=0.1)


def test_an_episode_repeats_exactly(drivor):
    words = "--seeds", 7, "--seconds", 2
    assert drive(drivor, *words) == drive(drivor, *words)


@pytest.mark.parametrize("rig", [default_rig(), {"front": NUPLAN_RIG["front"]}])
def test_a_car_is_drawn_where_the_camera_projects_it(rig):
    world = World(OPEN_ROAD[0], 5)
    pose = to_parent(world.state[:3], np.array([[16.0, -3, 0]]))
    kinds, sizes = np.array([Kind.VEHICLE]), np.array([[5, 2, 1.5]])
    images = []
    for lights in "", "brake":
        world.others = Others(["car 1"], kinds, pose, sizes, np.zeros(1), [lights])
        images.append(Renderer(world).images(rig, world.state)["front"][..., 0].astype(int))
    rows, columns = np.nonzero(images[1] - images[0] > 60)
    [lamps] = rig["front"].project(np.array([[13.5, -3, 0.715]]))
    np.testing.assert_allclose((columns.mean(), rows.mean()), lamps, atol=0.004 * len(images[0][0]))


def test_the_demo_in_one_process(drivor, tmp_path):
    result = drivor("demo", "--out", tmp_path / "demo", "--seconds", 4, "--keep-style")
    assert "Planned 40 of 40 frames" in result.out
    assert (tmp_path / "demo/drive.mp4").stat().st_size > 10_000
    assert "driven by balanced from 0 s;" in (tmp_path / "demo/evaluation/report.html").read_text()

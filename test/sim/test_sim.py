import json

import numpy as np
import pytest

from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.geometry import to_parent
from drivor_ros.sim.render import Renderer
from drivor_ros.sim.sensors import default_rig
from drivor_ros.sim.traffic import OtherCars
from drivor_ros.sim.world import World


def drive(drivor, *words):
    return json.loads(drivor("sim", "drive", "--json", "--workers", 1, *words).out)


def test_the_expert_succeeds_where_constant_velocity_fails(drivor):
    expert, steady = (
        drive(drivor, "--seeds", "0:12", "--driver", d) for d in ("expert", "constant-velocity")
    )
    assert (expert["episodes"], expert["success_rate"]) == (12, 1)
    assert steady["success_rate"] < 0.3
    assert {"collision", "off road"} <= steady["outcomes"].keys()


def test_the_demo_checkpoint_drives_by_what_it_sees(drivor):
    seeing, blind = (
        drive(drivor, "--seeds", "400000:400004", "--driver", d) for d in ("planner", "blind")
    )
    assert seeing["success_rate"] >= 0.75
    assert blind["success_rate"] <= 0.25


def test_an_episode_repeats_exactly(drivor):
    assert drive(drivor, "--seeds", 7, "--seconds", 2) == drive(
        drivor, "--seeds", 7, "--seconds", 2
    )


def test_junctions_look_alike_whichever_way_the_route_goes():
    worlds = (World(seed, 20) for seed in range(12))
    junctions = [(w.layout, j) for w in worlds for j in w.layout.junctions]
    turns = {
        round(layout.spine[j.last, 2] - layout.spine[j.first, 2], 2) for layout, j in junctions
    }
    assert turns == {-1.57, 0, 1.57}
    assert {(len(junction.ways), len(junction.arms)) for _, junction in junctions} == {(6, 2)}


@pytest.mark.parametrize("rig", [default_rig(), {"front": NUPLAN_RIG["front"]}])
def test_a_car_is_drawn_where_the_camera_projects_it(rig):
    world = World(0, 5)
    pose = to_parent(world.state[:3], np.array([[16.0, -3, 0]]))
    image = Renderer(world.layout, rig, 0).images(
        world.state[:3], OtherCars(pose, np.zeros(1), ["brake"])
    )["front"]
    rows, columns = np.nonzero((image[..., 0] > 180) & (image[..., 1] < 60))
    [lamp] = rig["front"].project(np.array([[13.5, -3, 0.725]]))
    np.testing.assert_allclose((columns.mean(), rows.mean()), lamp, atol=0.004 * image.shape[1])


def test_the_demo_in_one_process(drivor, tmp_path):
    result = drivor("demo", "--out", tmp_path / "demo", "--seconds", 6)
    assert "Planned 60 of 60 frames" in result.out
    assert (tmp_path / "demo/drive.mp4").stat().st_size > 10_000
    assert (tmp_path / "demo/evaluation/report.html").exists()

import numpy as np
import pytest

from drivor_ros.core.geometry import flatten
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import InputError
from drivor_ros.network.parity import probe
from drivor_ros.planner import Planner
from drivor_ros.settings.file import write_config
from drivor_ros.sim.local_link import LocalLink
from drivor_ros.sim.sensors import Sensors, default_rig
from drivor_ros.sim.world import World

SCENE = probe(CAMERAS, (112, 56))


def test_the_python_api(tiny):
    planner = Planner.load(tiny, style="navsim_v1", precision="fp32")
    plan = planner.plan(SCENE.images, velocity=(5, 0), command="Left")
    np.testing.assert_allclose(plan.trajectory.poses[5::5], plan.candidates[plan.selected])
    planner.set_style(ttc=0, progress=0, collision=0, drivable_area=0)
    assert planner.rerank(plan).selected == plan.sub_scores[:, 5].argmax()
    with pytest.raises(InputError, match="back, left, right"):
        planner.plan({"front": SCENE.images["front"]}, (5, 0))
    with pytest.raises(InputError, match="uint8"):
        planner.plan({name: image / 255 for name, image in SCENE.images.items()}, (5, 0))
    with pytest.raises(InputError, match="velocity"):
        planner.plan(SCENE.images, (np.nan, 0))


def test_it_takes_the_configs_default_command(tiny, tmp_path):
    write_config(tmp_path / "a.yaml", {"default_command": "left"}, "")
    planner = Planner.load(tiny, config=tmp_path / "a.yaml", precision="fp32")
    default, left, straight = (
        planner.plan(SCENE.images, (5, 0), command=command).candidates
        for command in (None, "left", "straight")
    )
    assert (default == left).all()
    assert (default != straight).any()


def test_with_poses_and_times_it_chooses_as_the_pipeline_does(caplog):
    planner, sensors = Planner.load("demo"), Sensors(World(200_001, 3), default_rig())
    link, reasons = LocalLink(sensors, planner.engine, planner.settings), set()
    for _ in range(30):
        expected = link.drive(images := sensors.photograph())
        capture = link.published[-1].capture
        plan = planner.plan(
            images,
            capture.ego.velocity,
            capture.ego.acceleration,
            capture.command,
            pose=flatten(capture.ego.pose),
            time=capture.stamp / SECOND,
        )
        assert (plan.selected, plan.selected_by) == (expected.selected, expected.selected_by)
        assert planner.rerank(plan).selected == plan.selected
        reasons.add(plan.selected_by)
    assert "steadiness" in reasons
    assert "For the simulator only" in caplog.text
    assert "steadiness is left out" not in caplog.text
    planner.plan(images, (5, 0))
    assert "steadiness is left out" in caplog.text
    with pytest.raises(InputError, match="both `pose`"):
        planner.plan(images, (5, 0), time=1.0)

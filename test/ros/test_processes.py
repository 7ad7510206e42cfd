"""The installed command, in processes of its own."""

import json
import re
import shutil
import signal
import subprocess

import numpy as np
import psutil
import pytest

from drivor_ros.bags.types import bag_type
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.file import write_config
from support import ROOT
from support.drives import drive, save_bag
from support.graph import DRIVOR, node_process, process, replay


@pytest.mark.slow
def test_a_replayed_bag_gives_the_path_of_drivor_plan(
    car, shared, standin, drivor, tmp_path, plan_messages
):
    def frame(t):
        return shared / "data/nuplan_clips/street" / f"{round((t - 100) * 10):02}"

    def jpeg(name, t):
        data = (frame(t) / f"{name}.jpg").read_bytes()
        return sensors.jpeg_image(bag_type, nanoseconds(t), name, data)

    bag = save_bag(tmp_path / "bag", drive(frames=3, image=jpeg))
    words = "--velocity", 5, 0, "--acceleration", 0, 0, "--command", "straight", "--json"
    expected = json.loads(drivor("plan", frame(100.2), *words, "--checkpoint", standin).out)
    with node_process(car, "--checkpoint", standin) as child:
        assert "Planned 3 of 3 frames" in replay(car, bag)
        assert len(car.paths) == 3
        path = [(p.pose.position.x - 1, p.pose.position.y) for p in car.paths[-1].poses[5::5]]
        chosen = np.array(expected["candidates"][expected["selected"]])
        np.testing.assert_allclose(path, chosen[:, :2], atol=1e-3)
        assert car.plans[-1].selected == expected["selected"]

        car.set({"weights.collision": 0})
        car.wait(lambda: len(car.plans) == len(car.paths) == 4)
        assert car.plans[-1].selected != expected["selected"]
        assert car.paths[-1].poses[-1] != car.paths[-2].poses[-1]
        if "cuda" not in car.statuses["network"].message.lower():
            assert psutil.Process(child.pid).memory_info().rss < 2e9


def test_replay_gets_past_refused_frames_and_ctrl_c_withdraws(car, tiny, tmp_path):
    events = drive(frames=12)
    backs = [event for event in events if event[0] == "back"]
    backs[2][1].encoding = "32FC1"
    events = [event for event in events if event is not backs[5] and event is not backs[11]]
    (tmp_path / "car.yaml").write_text("/**:\n  ros__parameters:\n    weights: {ttc: 4}\n")
    words = "--checkpoint", tiny, "--precision", "fp32", "--ros-args", "--params-file"
    with node_process(car, *words, tmp_path / "car.yaml", stderr=subprocess.PIPE) as child:
        report = replay(car, save_bag(tmp_path / "bag", events))
        assert "Planned 9 of 12 frames" in report
        assert "1 x Image refused: back" in report
        assert car.get("weights.ttc").double_value == 4
        assert car.paths[-1].poses
        child.send_signal(signal.SIGINT)
        car.withdrawn()
        assert child.wait(20) == 0
        assert "Traceback" not in child.stderr.read()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--ros-args", "-p", "weights.tcc:=1.0"], "did you mean weights.ttc?"),
        (["--ros-args", "-p", "weights.ttc:=-1"], "weights.ttc cannot be -1"),
        (["--ros-args", "--params-file", "absent.yaml"], "absent.yaml"),
        (["--checkpoint", "absent.pth"], "neither a file nor one of nav1"),
    ],
)
def test_a_bad_start_ends_with_one_line(words, reason):
    result = subprocess.run([*DRIVOR, "node", *words], capture_output=True, text=True, timeout=100)
    assert result.returncode == 1
    assert reason in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_doctor_examines_a_live_graph(car, tmp_path):
    car.power_on()
    words = "doctor", "--duration", 2, "--out", tmp_path / "car.yaml"
    with process(*DRIVOR, *words, stdout=subprocess.PIPE) as doctor:
        while doctor.poll() is None:
            car.frame(wait=False)
        assert "could be planned on" in doctor.stdout.read()
    config = (tmp_path / "car.yaml").read_text()
    assert f"{car.namespace}/camera/left/image" in config
    assert "use_sim_time: true" in config


def test_the_launch_file_replays_a_bag(car, tiny, tmp_path):
    pytest.importorskip("launch_ros")
    if not shutil.which("ros2"):
        pytest.skip("ros2 is not on the PATH")
    given = {"checkpoint": tiny, "style": "navsim_v1", "namespace": car.namespace}
    # Images begin after 4 s, by when DDS has surely told the node of this test's subscriptions.
    events = [e for e in drive(frames=45) if e[0] == "odometry" or e[2] > nanoseconds(104)]
    write_config(config := tmp_path / "car.yaml", {"rig.as_trained": True}, "")
    given["config"] = config
    given["bag"] = save_bag(tmp_path / "a bag", events)
    words = (f"{name}:={value}" for name, value in given.items())
    with process("ros2", "launch", ROOT / "launch/drivor.launch.py", *words) as launch:
        car.wait(lambda: launch.poll() is not None, timeout=120)
    assert launch.returncode == 0
    assert [len(path.poses) for path in car.paths] == [41] * 5 + [0]
    assert car.plans[0].style == "navsim_v1"


def test_killing_the_planner_leaves_a_parent_launch_running(car, tiny, tmp_path):
    pytest.importorskip("launch_xml")
    (parent := tmp_path / "parent.launch.xml").write_text(
        f"""<launch>
          <set_parameter name="wheel_base" value="2.79"/>
          <set_parameter name="wheel_radius" value="0.383"/>
          <executable cmd="sleep 100"/>
          <include file="{ROOT}/launch/drivor.launch.py"/>
        </launch>"""
    )
    words = f"checkpoint:={tiny}", f"namespace:={car.namespace}"
    with process("ros2", "launch", parent, *words) as launch:
        car.says("No input yet")
        assert car.get("vehicle.wheelbase").double_value == 2.79
        [planner] = (p for p in psutil.Process(launch.pid).children() if "node" in p.cmdline())
        planner.kill()
        car.pause(3)
        assert launch.poll() is None


@pytest.mark.slow
def test_the_demo_drives_through_the_planner_and_the_follower(tmp_path):
    command = *DRIVOR, "demo", "--seconds", "6", "--out", tmp_path / "demo", "--ros"
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert "over ROS" in result.stdout, result.stderr
    assert int(re.search(r"Closed loop: success, (\d+) m in", result.stdout)[1]) > 20
    assert "Engaged" in (tmp_path / "demo/node.log").read_text()


TUNED = "/**:\n  ros__parameters:\n    style: custom\n    weights: {ttc: 9.0, collision: 2.0}\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--config {} --style cautious", ("cautious", 20)),
        ("--config {} --ros-args -p style:=cautious", ("cautious", 20)),
        ("--ros-args --params-file {} -p style:=cautious", ("cautious", 20)),
        ("--style cautious --ros-args --params-file {}", ("custom", 9)),
    ],
)
def test_the_later_source_of_a_style_or_weights_wins(car, tiny, tmp_path, words, expected):
    (tmp_path / "tuned.yaml").write_text(TUNED)
    with node_process(car, "--checkpoint", tiny, *words.format(tmp_path / "tuned.yaml").split()):
        car.wait(car.parameters.services_are_ready)
        car.says("")
        assert (car.get("style").string_value, car.get("weights.ttc").double_value) == expected

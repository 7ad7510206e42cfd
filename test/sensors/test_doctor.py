import copy

import numpy as np
import PIL.Image
import pytest
from ruamel.yaml import YAML

from drivor_ros.bags.types import bag_type
from drivor_ros.core.camera import NUPLAN_RIG, optical_rotation
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.file import read_config, write_config
from support import ROOT
from support.drives import Motion, calibration, drive, picture, save_bag
from support.faults import messages


@pytest.fixture
def doctor(drivor, tmp_path):
    """Its result, with the text unwrapped and the settings that it wrote."""

    def run(bag, *words):
        result = drivor("doctor", bag, "--out", tmp_path / "car.yaml", "--force", *words)
        result.out = " ".join(result.out.split())
        if (tmp_path / "car.yaml").exists():
            result.settings = load_settings(tmp_path / "car.yaml")
        return result

    return run


def test_doctor_finds_cameras_by_their_geometry(drivor, tmp_path):
    topics = {"odometry": "/ins/odom"}
    for number, name in zip((3, 0, 1, 2), CAMERAS, strict=True):
        topics |= {name: f"/cam{number}/image_raw", f"{name}_info": f"/info/{number}"}
    bag = save_bag(tmp_path / "bag", calibration(NUPLAN_RIG) + drive(), topics)
    result = drivor("doctor", bag, "--out", tmp_path / "car.yaml")
    assert result.code == 0
    assert "10 of 10 could be planned on" in result.out
    found = load_settings(tmp_path / "car.yaml")
    assert found.odometry.topic == "/ins/odom"
    for name in CAMERAS:
        camera = found.cameras[name]
        assert (camera.topic, camera.calibration_topic) == (topics[name], topics[f"{name}_info"])
    (tmp_path / "car.yaml").write_text("mine")
    assert "no config was written" in drivor("doctor", bag, "--out", tmp_path / "car.yaml").out
    assert (tmp_path / "car.yaml").read_text() == "mine"


def test_a_route_that_doctor_only_suggests_is_taken_up_by_removing_the_comment(doctor, tmp_path):
    start, line = nanoseconds(99.5), np.array([[-10.0, 0], [90, 0]])
    events = [("route", sensors.route(bag_type, start, "odom", line), start), *drive()]
    result = doctor(save_bag(tmp_path / "bag", events, {"route": "/mission/route"}))
    assert result.settings.route.topic == "route"
    config = tmp_path / "car.yaml"
    config.write_text(config.read_text().replace("# route.topic", "route.topic"))
    assert load_settings(config).route.topic == "/mission/route"


def test_doctor_finds_cameras_by_name_and_says_what_is_wrong(drivor, tmp_path):
    names = ("CAM_FRONT", "CAM_REAR", "CAM_FRONT_LEFT", "CAM_FRONT_RIGHT")
    topics = {camera: f"/{name}/image" for camera, name in zip(CAMERAS, names, strict=True)}
    events = drive(Motion(10))
    for message in (message for role, message, _ in events if role == "odometry"):
        message.twist.twist.linear.x *= 3.6
    result = drivor("doctor", save_bag(tmp_path / "bag", events, topics), "--out", tmp_path / "a")
    assert result.code == 1
    assert "Twist disagrees" in result.out
    assert [load_settings(tmp_path / "a").cameras[name].topic for name in CAMERAS] == [
        *topics.values()
    ]


def test_doctor_lists_what_a_bag_without_cameras_has(drivor, shared, tmp_path):
    result = drivor(
        "doctor", shared / "data/bags/fiducials/aruco_images.bag", "--out", tmp_path / "a"
    )
    assert result.code == 1
    assert "/odom does not exist" in result.out
    assert "compressed" in result.out


@pytest.mark.parametrize(
    ("setting", "topic"),
    [
        ("cameras.left.topic", "/camera/lfet/image"),
        ("odometry.topic", "/odon"),
        ("cameras.left.info_topic", "/camera/left/camera_inf"),
        ("route.topic", "/rout"),
    ],
)
def test_a_config_is_examined_as_it_is(doctor, clean_bag, tmp_path, setting, topic):
    write_config(config := tmp_path / "mine.yaml", {"checkpoint": "demo"}, "")
    assert doctor(clean_bag, "--config", config).code == 0
    write_config(config, {"checkpoint": "demo", setting: topic}, "", overwrite=True)
    result = doctor(clean_bag, "--config", config)
    assert result.code == 1
    assert f"{topic} does not exist" in result.out


@pytest.mark.parametrize(("ahead", "yaw_rate"), [(1.43, 0.3), (3.5, -0.2), (-1.0, 0.3), (0, 0.3)])
def test_the_axle_offset_is_measured(doctor, tmp_path, ahead, yaw_rate):
    events = calibration(NUPLAN_RIG) + drive(Motion(5, yaw_rate, ahead=ahead), frames=40)
    found = doctor(save_bag(tmp_path / "bag", events)).settings
    assert found.odometry.offset.x == pytest.approx(ahead, abs=0.1)


def test_a_config_without_the_offset_is_warned_of(doctor, tmp_path):
    events = calibration(NUPLAN_RIG) + drive(Motion(5, 0.3, ahead=1.43), frames=40)
    write_config(config := tmp_path / "mine.yaml", {"style": "cautious"}, "")
    result = doctor(save_bag(tmp_path / "bag", events), "--config", config)
    assert "Odometry not at the rear axle" in result.out
    assert (result.settings.style, round(result.settings.odometry.offset.x, 1)) == ("cautious", 1.4)


def test_real_odometry_of_the_axle_gets_no_offset(doctor, drivor, shared, tmp_path):
    drivor("import", shared / "data/av2_logs", "--out", tmp_path / "bags")
    for bag in shared / "data/autoware/odometry.db3", *(tmp_path / "bags").iterdir():
        assert doctor(bag).settings.odometry.offset.x == 0


def test_time_offsets_and_a_missing_twist_are_written(doctor, tmp_path):
    events = calibration(NUPLAN_RIG) + drive(frames=20)
    for camera, seconds in ("front", 37), ("back", 37), ("left", -3600):
        for message in messages(events, camera):
            message.header.stamp.sec += seconds
    for message in messages(events, "odometry"):
        message.twist.twist.linear.x = 0.0
    result = doctor(save_bag(tmp_path / "bag", events))
    assert [result.settings.cameras[name].time_offset for name in CAMERAS] == [-37, -37, 3600, 0]
    assert result.settings.odometry.twist_from_poses
    assert (result.code, "20 of 20 could be planned on" in result.out) == (0, True)


def test_a_mirrored_kit_is_not_swapped(doctor, shared, tmp_path):
    kit = YAML(typ="safe").load(shared / "data/autoware/carla_sensor_kit.yaml")
    rig, topics = {}, {}
    for frame, mount in kit["sensor_kit_base_link"].items():
        if (name := frame.partition("/")[0]).startswith("CAM"):
            rotation = optical_rotation(0, 0, np.degrees(mount["yaw"]))
            place = {"rotation": rotation, "position": tuple(mount[axis] for axis in "xyz")}
            rig[name] = NUPLAN_RIG["front"].model_copy(update=place)
            topics[name] = f"/sensing/camera/{name}/image_raw"
            topics[f"{name}_info"] = f"/sensing/camera/{name}/camera_info"
    events = calibration(rig)
    sources = dict(zip(rig, ("front", "left", "right", "back", "left", "right"), strict=True))
    for role, message, now in drive():
        for name in [name for name in rig if sources[name] == role] or [role]:
            events.append((name, message := copy.deepcopy(message), now))
            if name in rig:
                message.header.frame_id = name
    bag = save_bag(tmp_path / "bag", events, topics)
    result = doctor(bag)
    assert (result.code, "TF is mirrored" in result.out) == (1, True)
    assert result.settings.cameras.left.topic == topics["CAM_FRONT_LEFT"]
    assert result.settings.cameras.right.topic == topics["CAM_FRONT_RIGHT"]
    assert f"left out: {topics['CAM_BACK_LEFT']}, {topics['CAM_BACK_RIGHT']}." in result.out

    [preset] = read_config("autoware_carla")
    write_config(tmp_path / "mine.yaml", {n: v for n, v in preset.items() if "cameras" in n}, "")
    result = doctor(bag, "--config", tmp_path / "mine.yaml")
    assert result.code == 0, result.out


def test_the_picture_shows_what_the_network_gets(doctor, drivor, tmp_path):
    def tinted(name, t):
        tint = (255, 0, 0) if name == "left" else (0, 0, 255)
        image = (picture(name, t) // 4 + np.array(tint) * 3 // 4).astype(np.uint8)
        return sensors.raw_image(bag_type, nanoseconds(t), name, image)

    bag = save_bag(tmp_path / "bag", calibration(NUPLAN_RIG) + drive(image=tinted))
    doctor(bag)
    shown = np.asarray(PIL.Image.open(tmp_path / "car.png"))
    columns = np.nonzero((shown[..., 0] > 180) & (shown[..., 2] < 70))[1]
    assert len(columns) > 10_000
    assert columns.max() < shown.shape[1] / 2
    assert "no picture was written" in drivor("doctor", bag, "--out", tmp_path / "car.yaml").out


def test_with_fewer_cameras_it_points_to_training_which_works(doctor, drivor, events, tmp_path):
    events = [event for event in events if not event[0].startswith(("back", "right"))]
    bag = save_bag(tmp_path / "bag", events)
    result = doctor(bag, "--checkpoint", "demo")
    assert (result.code, "'Fewer cameras' in docs/training.md" in result.out) == (1, True)
    assert "\n## Fewer cameras\n" in (ROOT / "docs/training.md").read_text()

    recipe = "--checkpoint", "demo", "--cameras", "front,left", "--epochs", 1, "--batch-size", 4
    assert drivor("train", bag, *recipe, "--out", tmp_path / "two").code == 0
    assert doctor(bag, "--checkpoint", tmp_path / "two").code == 0

"""A false alarm takes the plan from a moving car."""

from functools import cache

import cv2
import numpy as np
import pytest

from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.core.camera import NUPLAN_RIG, read_rig
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND, nanoseconds, stamp_of
from drivor_ros.inputs.channels import ODOMETRY_TYPE
from drivor_ros.network.info import CheckpointInfo, read_info
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.ros.messages import sensors
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.sensors import Sensors, default_rig
from drivor_ros.sim.world import World
from drivor_ros.world.motion import SPEED
from support.drives import Motion, calibration, collect, drive, image, picture
from support.faults import messages
from support.parity import read_frame


def grain(image, deviation):
    return image + deviation * np.random.default_rng(int(image.sum())).standard_normal(image.shape)


def tunnel(image):
    """Dark and orange, but for the exit."""
    height, width, _ = image.shape
    lit = image * (0.25, 0.18, 0.06)
    lit[height * 2 // 5 : height * 3 // 5, width * 2 // 5 : width * 3 // 5] = 255
    return lit


WEATHERS = {
    "clear": lambda image: image,
    "dusk": lambda image: image * 0.25,
    "night": lambda image: grain(60 * (image / 255) ** 2.2, 2),
    "haze": lambda image: 0.4 * image + 0.6 * 200,
    "fog": lambda image: 0.12 * image + 0.88 * 190,
    "blur": lambda image: cv2.GaussianBlur(image, (0, 0), len(image) / 70),
    "tunnel": tunnel,
}


@cache
def small_frame(folder):
    return {n: np.ascontiguousarray(image[::6, ::6]) for n, image in read_frame(folder).items()}


def alarms(events, checkpoint=None):
    pipeline, count, found = Pipeline(Settings(), checkpoint or CheckpointInfo()), 0, []
    for event in events:
        for job in pipeline.receive(*event):
            pipeline.observe(job)
            count += 1
            found += filter(None, [job.problem, pipeline.observer.doubt])
    assert count
    return found


def photographed(frames, rig=NUPLAN_RIG, motion=None):
    """At 2 Hz."""
    events = calibration(rig)
    for t in 100 + np.arange(-4, 10 * len(frames)) / 20:
        events.append(("odometry", (motion or Motion()).odometry(t), nanoseconds(t)))
    for number, frame in enumerate(frames):
        stamp = nanoseconds(100 + number / 2)
        for name, levels in frame.items():
            pixels = np.clip(levels, 0, 255).astype(np.uint8)
            events.append((name, sensors.raw_image(bag_type, stamp, name, pixels), stamp))
    return sorted(events, key=lambda event: event[2])


@pytest.mark.parametrize("weather", WEATHERS)
def test_on_real_frames(shared, weather):
    def seen(folder):
        return {name: WEATHERS[weather](image) for name, image in small_frame(folder).items()}

    clips = [sorted(clip.glob("*")) for clip in shared.glob("data/nuplan_clips/*/")]
    assert [len(clip) for clip in clips] == [16] * 3
    rig = read_rig(shared / "data/nuplan_clips/rig.json")
    for clip in clips:
        assert alarms(photographed([*map(seen, clip)], rig)) == []
    nuscenes = shared / "data/nuscenes_frame"
    assert alarms(photographed([seen(nuscenes)], read_rig(nuscenes / "rig.json"))) == []


@pytest.mark.parametrize("level", [25, 120, 220])
def test_beside_a_wall(shared, level):
    frames = [small_frame(folder) for folder in sorted(shared.glob("data/nuplan_clips/street/*"))]
    wall = np.full(frames[0]["left"].shape, level) * np.linspace(0.97, 1, 180)[:, None, None]
    walled = [frame | {"left": grain(wall + k, 1.5) - k} for k, frame in enumerate(frames)]
    assert alarms(photographed(walled)) == []


def test_at_rest_with_pictures_that_do_not_change(shared):
    frame = small_frame(shared / "data/nuplan_clips/street/00")
    assert alarms(photographed([frame] * 12, motion=Motion(0))) == []


def odometry_alarms(path, settings=None):
    with Bag(path) as bag:
        topics = [topic for topic, kind in bag.types.items() if kind == ODOMETRY_TYPE]
        states = [message.content for message in bag.messages(topics[:1])]
    events = [("odometry", state, stamp_of(state)) for state in states]
    for stamp in range(events[0][2] + SECOND // 5, events[-1][2], SECOND // 10):
        events += [(name, image(name, stamp / SECOND), stamp) for name in CAMERAS]
    captures, problems = collect(sorted(events, key=lambda event: event[2]), settings)
    assert len(captures) > 100
    return problems


@pytest.mark.parametrize("settings", [{}, {"odometry.twist_from_poses": True}])
def test_on_real_odometry(shared, drivor, tmp_path, settings):
    drivor("import", shared / "data/av2_logs", "--out", tmp_path)
    bags = [shared / "data/autoware/odometry.db3", *tmp_path.iterdir()]
    assert [odometry_alarms(bag, settings) for bag in bags] == [[]] * 5


@pytest.mark.parametrize("seed", [300_005, 300_034, 300_039])
def test_on_simulated_drives_with_stops(seed):
    world = World(seed, 20, density=2)
    car = Sensors(world, default_rig())

    def events():
        yield from ((role, message, world.stamp) for role, message in car.start(bag_type))
        while world.step < world.steps:
            cameras = car.cameras(bag_type, car.photograph(), jpeg=False)
            for role, message in car.odometry(bag_type), *cameras:
                yield role, message, world.stamp
            if 40 <= world.step < 150:
                world.brake()  # it brakes, and stands in the traffic
            else:
                world.drive_as_expert()

    assert alarms(events(), read_info("demo")) == []
    speeds = np.array(world.states)[:, SPEED]
    assert np.count_nonzero(speeds < 0.05) > 50
    assert speeds[150:].max() > 0.5


def test_with_a_front_camera_three_times_as_fast_as_the_others():
    events = [event for event in drive(Motion(25), frames=20) if event[0] != "front"]
    for number, t in enumerate(100 + np.arange(57) / 30):
        front = sensors.raw_image(bag_type, nanoseconds(t), "", picture("front", 100 + number / 10))
        events.append(("front", front, nanoseconds(t)))
    assert alarms(sorted(events, key=lambda event: event[2])) == []


def test_with_a_driver_that_is_replaced_by_one_with_another_frame():
    events = drive()
    for message in messages(events, "left")[5:]:
        message.header.frame_id = ""
    assert alarms(events) == []

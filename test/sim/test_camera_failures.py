"""In closed loop, a camera that fails at a random moment brings the car to rest."""

import numpy as np
import pytest

from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.problems import Cause
from drivor_ros.network.engine import shared_engine
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.pipeline.results import Withdrawal
from drivor_ros.sim.local_link import LocalLink
from drivor_ros.sim.sensors import Sensors, default_rig
from drivor_ros.sim.world import World
from drivor_ros.world.motion import SPEED
from support.slow import some_quick

FAULTS = {"freezes": Cause.FROZEN_IMAGE, "whites out": Cause.BLANK_IMAGE}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("seed", some_quick(range(700_000, 700_020), 4))
def test_the_car_comes_to_rest_and_says_why(seed, fault):
    random, settings = np.random.default_rng(seed), load_settings(checkpoint="demo")
    camera, moment = random.choice(CAMERAS), random.integers(5, 40)
    world = World(seed, 20)
    sensors = Sensors(world, default_rig())
    link = LocalLink(sensors, shared_engine(settings), settings)
    for _ in range(moment):
        link.drive(images := sensors.photograph())
    assert not any(isinstance(each, Withdrawal) for each in link.published)

    broken = images[camera] if fault == "freezes" else np.full_like(images[camera], 255)
    for _ in range(60):
        link.drive(sensors.photograph() | {camera: broken})
    assert np.array(world.states)[-10:, SPEED].max() < 0.01
    assert not world.failure()
    withdrawal = link.published[-1]
    assert withdrawal.reason.cause == FAULTS[fault]
    assert withdrawal.reason.detail.startswith(camera)
    assert (
        link.pipeline.supervisor.why_no_plan(link.pipeline.state(world.stamp)).cause
        == FAULTS[fault]
    )

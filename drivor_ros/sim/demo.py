"""One recorded episode, with a change of style halfway."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import trange

from drivor_ros.bags.writer import write_bag
from drivor_ros.settings.file import write_config
from drivor_ros.settings.schema import Settings
from drivor_ros.sim.record import record_step
from drivor_ros.sim.results import judge
from drivor_ros.sim.sensors import Sensors, default_rig, mounting_settings
from drivor_ros.sim.video import picture, write_video
from drivor_ros.sim.world import World
from drivor_ros.world.motion import DT

if TYPE_CHECKING:
    from drivor_ros.sim.local_link import LocalLink
    from drivor_ros.sim.ros_link import RosLink

_SECOND_STYLE = "assertive"


def drive(
    out: Path, settings: Settings, seed: int, seconds: float, *, over_ros: bool
) -> dict[str, Any]:
    """Writes `out/bag` and `out/drive.mp4`, and returns the episode's result."""
    world = World(seed, seconds)
    sensors = Sensors(world, default_rig())
    # The mountings are in the config too, since the wheels of ROS have no TF messages.
    write_config(
        out / "drivor.yaml",
        settings.flat() | mounting_settings(sensors.rig),
        "The demo's settings.",
    )
    connect = (
        _over_ros(sensors, out / "drivor.yaml") if over_ros else _in_process(sensors, settings)
    )
    with connect as link, write_bag(out / "bag") as write, write_video(out / "drive.mp4") as film:
        for step in trange(world.steps, desc="driving", unit="frame", disable=None):
            images, scene = sensors.photograph(), world.scene()
            record_step(write, sensors, images)
            film(picture(images, sensors.rig, scene, link.drive(images), f"{step * DT:.1f} s"))
            if step + 1 == world.steps // 2:
                link.set_style(_SECOND_STYLE)
    result = judge(world) | {"styles": f"{settings.style}, then {_SECOND_STYLE}"}
    if round_trips := getattr(link, "round_trips", None):
        result["round_trip_ms"] = 1000 * np.percentile(round_trips, [50, 99])
    return result


@contextmanager
def _in_process(sensors: Sensors, settings: Settings) -> Iterator["LocalLink"]:
    from drivor_ros.network.engine import shared_engine
    from drivor_ros.sim.local_link import LocalLink

    yield LocalLink(sensors, shared_engine(settings), settings)


@contextmanager
def _over_ros(sensors: Sensors, config: Path) -> Iterator["RosLink"]:
    from drivor_ros.ros.children import python_module
    from drivor_ros.ros.session import isolate, ros_node
    from drivor_ros.sim.ros_link import IN_NAMESPACE, RosLink

    isolate()
    words = "node", "--config", config, *IN_NAMESPACE, "-p", "use_sim_time:=true"
    log = config.with_name("node.log")
    logging.getLogger(__name__).info("starting the planning node; its log is %s", log)
    with (
        log.open("w") as file,
        python_module("drivor_ros", *words, stderr=file),
        ros_node("sim", IN_NAMESPACE) as node,
    ):
        link = RosLink(node, sensors.rig)
        link.start(sensors)
        yield link

"""One recorded and filmed episode, whose style changes on the way."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from drivor_ros.bags.writer import write_bag
from drivor_ros.settings.file import write_config
from drivor_ros.sim.chase import chase_view
from drivor_ros.sim.record import record_step
from drivor_ros.sim.results import Episode
from drivor_ros.sim.sensors import Sensors, mounting_settings
from drivor_ros.sim.trial import Trial
from drivor_ros.sim.video import picture, stacked, write_video
from drivor_ros.world.motion import DT

if TYPE_CHECKING:
    from drivor_ros.sim.local_link import LocalLink
    from drivor_ros.sim.ros_link import CommandLink


def drive(
    out: Path, seed: int, trial: Trial, styles: Sequence[str], *, over_ros: bool
) -> dict[str, Any]:
    """Writes `out/bag` and `out/drive.mp4`. Each style drives an equal part of the way."""
    episode = Episode(seed, trial)
    world, config = episode.world, out / "drivor.yaml"
    sensors = Sensors(world, trial.rig)
    # The mountings are in the config too, since the wheels of ROS have no TF messages.
    values = trial.settings.flat() | mounting_settings(sensors.rig)
    write_config(config, values, "The demo's settings.")
    length, changes = world.errand.goal - world.errand.start, [0.0]  # [m], [s]
    with (
        _over_ros(sensors, config) if over_ros else _in_process(sensors, trial) as link,
        write_bag(out / "bag") as write,
        write_video(out / "drive.mp4") as film,
        tqdm(desc="driving", total=round(length), unit="m", disable=None) as progress,
    ):
        while world.goes_on:
            if world.distance > length * len(changes) / len(styles):
                link.set_style(styles[len(changes)])
                changes.append(world.step * DT)
            images, scene = sensors.photograph(), world.scene()
            caption = f"{world.step * DT:.1f} s | {length - world.distance:.0f} m to go"
            record_step(write, sensors, images)
            plan = link.drive(images)
            above = chase_view(sensors.renderer, world.state, plan)
            below = picture(images, sensors.rig, scene, plan, caption)
            film(stacked(above, below))
            progress.update(max(round(world.distance) - progress.n, 0))
    spells = (f"{style} from {time:.0f} s" for style, time in zip(styles, changes, strict=False))
    result = episode.result() | {"styles": ", ".join(spells)}
    if round_trips := getattr(link, "round_trips", None):
        result["round_trip_ms"] = 1000 * np.percentile(round_trips, [50, 99])
    return result


@contextmanager
def _in_process(sensors: Sensors, trial: Trial) -> Iterator["LocalLink"]:
    from drivor_ros.network.engine import shared_engine
    from drivor_ros.sim.local_link import LocalLink

    yield LocalLink(sensors, shared_engine(trial.settings), trial.settings)


@contextmanager
def _over_ros(sensors: Sensors, config: Path) -> Iterator["CommandLink"]:
    from drivor_ros.ros.children import python_module
    from drivor_ros.ros.session import isolate, ros_node
    from drivor_ros.sim.ros_link import IN_NAMESPACE, CommandLink

    isolate()
    words = "--config", config, *IN_NAMESPACE, "-p", "use_sim_time:=true"
    log = config.with_name("node.log")
    logging.getLogger(__name__).info("starting the planner and the follower; their log is %s", log)
    with (
        log.open("w") as file,
        python_module("drivor_ros", "node", *words, stderr=file),
        python_module("drivor_ros", "follow", *words, stderr=file),
        ros_node("sim", IN_NAMESPACE) as node,
    ):
        link = CommandLink(node, sensors.rig)
        link.start(sensors)
        link.engage()
        yield link

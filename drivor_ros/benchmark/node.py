"""The node as a process, fed by the drivers of a made-up car on this machine only."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil
from rclpy.node import Node

from drivor_ros.benchmark import sensor, vehicle
from drivor_ros.benchmark.timing import summary
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.errors import DrivorError
from drivor_ros.ros.children import python_module
from drivor_ros.ros.messages.markers import MARKERS_TYPE
from drivor_ros.ros.messages.plan import PATH_TYPE, PLAN_TYPE
from drivor_ros.ros.remote import RemoteNode
from drivor_ros.ros.session import isolate, ros_node
from drivor_ros.ros.types import is_installed, ros_type

_NODE = f"{sensor.NAMESPACE}/drivor"
_ROS_ARGUMENTS = ("--ros-args", "--log-level", "fatal", "-r", f"__ns:={sensor.NAMESPACE}")
_DRIVERS_START, _START_TIMEOUT = 4.0, 120.0  # [s]


class _Path(NamedTuple):
    heard: int  # [ns]
    stamp: int | None  # None: a withdrawal


class _Listener:
    """Subscribes as a controller and RViz would."""

    def __init__(self, node: Node) -> None:
        self.paths: list[_Path] = []
        self.timings: dict[int, dict[str, float]] = {}
        node.create_subscription(ros_type(PATH_TYPE), f"{_NODE}/path", self._on_path, 50)
        node.create_subscription(ros_type(PLAN_TYPE), f"{_NODE}/plan", self._on_plan, 50)
        pictures = {"markers": MARKERS_TYPE, "view/compressed": "sensor_msgs/msg/CompressedImage"}
        for topic, kind in pictures.items():
            node.create_subscription(
                ros_type(kind), f"{_NODE}/{topic}", lambda _: None, 2, raw=True
            )

    def _on_path(self, path: Any) -> None:
        self.paths.append(_Path(time.time_ns(), stamp_of(path) if path.poses else None))

    def _on_plan(self, plan: Any) -> None:
        if plan.timings:
            self.timings[stamp_of(plan)] = {t.stage: t.seconds for t in plan.timings}


class Testbed:
    """The drivers, the planner and its listener. All end with the `stack`."""

    def __init__(
        self, stack: ExitStack, seconds: float, encoding: str, roles: Sequence[str]
    ) -> None:
        if not is_installed(PLAN_TYPE):
            raise DrivorError("this benchmark reads drivor_ros/Plan, which only colcon builds")
        isolate()
        self._stack, self._encoding = stack, encoding
        self._start, self._lifetime = time.time_ns(), seconds + 3 * _START_TIMEOUT
        self._folder = Path(stack.enter_context(TemporaryDirectory()))
        self.node = stack.enter_context(ros_node("bench"))
        self.listener = _Listener(self.node)
        self.processes: dict[str, Popen[bytes]] = {}
        for role in roles:
            self.start_driver(role)
        time.sleep(_DRIVERS_START)

    def start_driver(self, role: str, seed: int = 1) -> None:
        log = self._stack.enter_context((self._folder / role).open("a"))
        words = sensor.__name__, role, self._encoding, self._start, self._lifetime, seed
        self.processes[role] = self._stack.enter_context(python_module(*words, stdout=log))

    def start_planner(
        self, checkpoint: str, network: Sequence[str], *, patient: bool = False
    ) -> None:
        """Until it plans. A `patient` one keeps plans for a minute, as a slow network needs."""
        words = ["node", "--checkpoint", checkpoint, *network, *_ROS_ARGUMENTS]
        for name, value in (
            sensor.SETTINGS | ({"max_plan_age": "60.0"} if patient else {})
        ).items():
            words += ["-p", f"{name}:={value}"]
        paths, launched = self.listener.paths, time.time_ns()
        before = len(paths)
        self.processes["planner"] = self._stack.enter_context(python_module("drivor_ros", *words))
        if not before:
            self.remote = RemoteNode(self.node, _NODE, _START_TIMEOUT)
        if not self.remote.wait(
            lambda: len(paths) > before + (1 if patient else 20), _START_TIMEOUT
        ):
            raise DrivorError(f"the node does not plan: {self.remote.statuses['planner'].message}")
        self.start_to_first_path = (paths[before].heard - launched) / SECOND

    def start_follower(self) -> None:
        self._stack.enter_context(python_module("drivor_ros", "follow", *_ROS_ARGUMENTS))

    def kill(self, name: str) -> None:
        self.processes[name].kill()

    def complete_sets(self) -> set[int]:
        """The stamps with which every camera has sent a picture."""
        logs = ((self._folder / name).read_text() for name in CAMERAS)
        return set.intersection(*(set(map(int, log.split())) for log in logs))


def measure_node(
    seconds: float, checkpoint: str, network: Sequence[str], encoding: str, *, patient: bool
) -> dict[str, Any]:
    with ExitStack() as stack:
        bed = Testbed(stack, seconds, encoding, (*CAMERAS, "odometry,tracker"))
        bed.start_planner(checkpoint, network, patient=patient)
        return drive(bed, seconds, disturb=lambda second: None)


def drive(bed: Testbed, seconds: float, disturb: Callable[[int], None]) -> dict[str, Any]:
    """At a random moment of each second, calls `disturb` and changes a weight."""
    remote, paths, planner = bed.remote, bed.listener.paths, bed.processes["planner"]
    chance, begun, start = random.Random(0), time.monotonic(), time.time_ns()
    reranks, memory = [], []
    for second in range(max(round(seconds), 5)):
        remote.pause(begun + second + chance.uniform(0, 0.5) - time.monotonic())
        disturb(second)
        asked, before = time.time_ns(), len(paths)
        remote.set({"weights.progress": chance.uniform(1, 10)})
        remote.pause(0.2)
        repeats = [b for a, b in pairwise(paths[before - 1 :]) if b.stamp and a.stamp == b.stamp]
        reranks += [(path.heard - asked) / SECOND for path in repeats[:1]]
        memory.append(psutil.Process(planner.pid).memory_info().rss)
    span = range(start, time.time_ns())
    remote.pause(0.5)
    network = remote.statuses["network"]
    return {
        "engine": network.message,
        "seconds": seconds,
        "start_to_first_path_s": round(bed.start_to_first_path, 2),
        "node_alive": planner.poll() is None,
        **_report(bed.listener, {stamp for stamp in bed.complete_sets() if stamp in span}, span),
        **{each.key: int(each.value) for each in network.values if each.key.startswith("dropped")},
        "weight_change_to_path": summary(reranks),
        "memory_mb_by_fifth": [round(float(np.median(p)) / 1e6) for p in np.array_split(memory, 5)],
    }


def _report(listener: _Listener, complete: set[int], span: range) -> dict[str, Any]:
    paths = [path for path in listener.paths if path.heard in span]
    planned = {path.stamp for path in listener.paths if path.stamp and path.stamp in span}
    stood = [b.heard - a.stamp for a, b in pairwise(paths) if a.stamp]
    timings = [timing for stamp, timing in listener.timings.items() if stamp in span]
    first_heard = {path.stamp: path.heard for path in reversed(paths) if path.stamp}
    last_sent = (len(CAMERAS) - 1) * vehicle.CAMERA_LAG  # [ns] after the stamp
    delays = [(heard - stamp - last_sent) / SECOND for stamp, heard in first_heard.items()]
    return {
        "complete_sets": len(complete),
        "complete_sets_planned": len(complete & planned),
        "planned_without_a_complete_set": len(planned - complete),
        "withdrawals": sum(path.stamp is None for path in paths),
        "oldest_path_when_replaced_ms": round(max(stood) / 1e6),
        "last_image_sent_to_path_heard": summary(delays),
        "of_which_in_the_node": summary([t["node"] for t in timings]),
        "stages_ms": {
            stage: summary([t[stage] for t in timings if stage in t])["p50_ms"]
            for stage in timings[0]
            if stage not in ("node", "age")
        },
    }

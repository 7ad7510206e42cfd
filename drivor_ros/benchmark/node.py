"""The node as a process, fed by the drivers of a made-up car on this machine only."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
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
_KILL_EVERY = 20  # [s]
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


def measure_node(
    seconds: float,
    checkpoint: str,
    network: Sequence[str],
    encoding: str,
    *,
    kill_cameras: bool,
    patient: bool,
) -> dict[str, Any]:
    """A `patient` node keeps plans for a minute, so that even a slow network has one standing."""
    if not is_installed(PLAN_TYPE):
        raise DrivorError("this benchmark reads drivor_ros/Plan, which only colcon builds")
    isolate()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))

        def start_driver(role: str, seed: int = 1) -> Any:
            log = stack.enter_context((folder / role).open("a"))
            words = sensor.__name__, role, encoding, seconds + _START_TIMEOUT, seed
            return stack.enter_context(python_module(*words, stdout=log))

        node = stack.enter_context(ros_node("bench"))
        drivers = {role: start_driver(role) for role in (*CAMERAS, "odometry")}
        time.sleep(_DRIVERS_START)
        words = ["node", "--checkpoint", checkpoint, *network, "--ros-args", "--log-level", "fatal"]
        words += ["-r", f"__ns:={sensor.NAMESPACE}"]
        for name, value in sensor.SETTINGS.items():
            words += ["-p", f"{name}:={value}"]
        if patient:
            words += ["-p", "max_plan_age:=60.0"]
        launched, listener = time.time_ns(), _Listener(node)
        planner = stack.enter_context(python_module("drivor_ros", *words))
        remote = RemoteNode(node, _NODE, _START_TIMEOUT)
        if not remote.wait(lambda: len(listener.paths) > (1 if patient else 20), _START_TIMEOUT):
            raise DrivorError(f"the node does not plan: {remote.statuses['planner'].message}")

        def restart_a_camera(second: int) -> None:
            if kill_cameras and second % _KILL_EVERY == _KILL_EVERY // 2:
                role = CAMERAS[second // _KILL_EVERY % len(CAMERAS)]
                drivers[role].kill()
                # The same pictures again would look like two cameras that take turns.
                drivers[role] = start_driver(role, seed=second)

        start = time.time_ns()
        reranks, memory = _drive(remote, listener, planner.pid, round(seconds), restart_a_camera)
        span = range(start, time.time_ns())
        remote.pause(0.5)
        sent = [set(map(int, (folder / name).read_text().split())) for name in CAMERAS]
        result = _report(listener, {s for s in set.intersection(*sent) if s in span}, span)
        values = remote.statuses["network"].values
        fifths = [round(float(np.median(part)) / 1e6) for part in np.array_split(memory, 5)]
        return {
            "engine": remote.statuses["network"].message,
            "seconds": seconds,
            "start_to_first_path_s": round((listener.paths[0].heard - launched) / SECOND, 2),
            "node_alive": planner.poll() is None,
            **result,
            **{each.key: int(each.value) for each in values if each.key.startswith("dropped")},
            "weight_change_to_path": summary(reranks),
            "memory_mb_by_fifth": fifths,
        }


def _drive(
    remote: RemoteNode, listener: _Listener, pid: int, seconds: int, disturb: Callable[[int], None]
) -> tuple[list[float], list[int]]:
    """Change a weight at a random moment of each second."""
    chance, start = random.Random(0), time.monotonic()
    reranks, memory = [], []
    for second in range(max(seconds, 5)):
        remote.pause(start + second + chance.uniform(0, 0.5) - time.monotonic())
        disturb(second)
        asked, before = time.time_ns(), len(listener.paths)
        remote.set({"weights.progress": chance.uniform(1, 10)})
        remote.pause(0.2)
        paths = listener.paths[before - 1 :]
        repeats = [b for a, b in pairwise(paths) if b.stamp and a.stamp == b.stamp]
        reranks += [(path.heard - asked) / SECOND for path in repeats[:1]]
        memory.append(psutil.Process(pid).memory_info().rss)
    return reranks, memory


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

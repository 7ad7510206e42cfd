"""The node's benchmark for a long time, with the follower, while its processes are killed."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from std_srvs.srv import SetBool

from drivor_ros.benchmark import sensor
from drivor_ros.benchmark.node import Testbed, drive
from drivor_ros.core.observation import CAMERAS
from drivor_ros.errors import DrivorError
from drivor_ros.following.follower import State
from drivor_ros.ros.messages.drive import TWIST_TYPE
from drivor_ros.ros.types import ros_type

_FOLLOWER = f"{sensor.NAMESPACE}/follower"
_VICTIMS = (*CAMERAS, "tracker")
_KILL_EVERY = 20  # [s]
_PATIENCE = 120.0  # [s] for a process to start


class _FollowerWatch:
    def __init__(self, node: Node) -> None:
        self.state, self.message = State.DISENGAGED, ""
        self.commands: list[float] = []  # [s] when each was heard
        self._engage = node.create_client(SetBool, f"{_FOLLOWER}/engage")
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        node.create_subscription(ros_type(TWIST_TYPE), f"{_FOLLOWER}/cmd_vel", self._on_command, 50)

    def engage(self) -> None:
        self._engage.call_async(SetBool.Request(data=True))

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        for status in array.status:
            if status.name == f"{_FOLLOWER[1:]}: follower":
                self.state, self.message = State(status.values[0].value), status.message

    def _on_command(self, _: Any) -> None:
        self.commands.append(time.monotonic())


def measure_soak(
    seconds: float, checkpoint: str, network: Sequence[str], encoding: str
) -> dict[str, Any]:
    """Each driver dies in turn. The planner does only at the end, so that a leak can show."""
    with ExitStack() as stack:
        bed = Testbed(stack, seconds, encoding, (*_VICTIMS, "odometry"))
        bed.start_planner(checkpoint, network)
        bed.start_follower()
        follower = _FollowerWatch(bed.node)
        to_braking: dict[str, list[float]] = defaultdict(list)

        def get_going() -> None:
            deadline = time.monotonic() + _PATIENCE
            while follower.state != State.FOLLOWING:
                if time.monotonic() > deadline:
                    reasons = f"{follower.message}; {bed.remote.statuses['planner'].message}"
                    raise DrivorError(f"the follower stays {follower.state}: {reasons}")
                follower.engage()
                bed.remote.pause(0.2)

        def kill(victim: str) -> None:
            get_going()
            bed.kill(victim)
            killed = time.monotonic()
            if not bed.remote.wait(lambda: follower.state != State.FOLLOWING, 5.0):
                raise DrivorError(f"the follower drives on without the {victim}")
            to_braking["camera" if victim in CAMERAS else victim].append(time.monotonic() - killed)

        def disturb(second: int) -> None:
            follower.engage()
            if second % _KILL_EVERY == _KILL_EVERY // 2:
                kill(victim := _VICTIMS[second // _KILL_EVERY % len(_VICTIMS)])
                # The same pictures again would look like two cameras that take turns.
                bed.start_driver(victim, seed=second)

        get_going()
        result = drive(bed, seconds, disturb)
        kill("planner")
        bed.start_planner(checkpoint, network)
        get_going()
        longest_gap = max(later - earlier for earlier, later in pairwise(follower.commands))
        return result | {
            "kills": {victim: len(times) for victim, times in to_braking.items()},
            "longest_kill_to_braking_ms": {v: round(1000 * max(t)) for v, t in to_braking.items()},
            "longest_gap_between_commands_ms": round(1000 * longest_gap),
        }

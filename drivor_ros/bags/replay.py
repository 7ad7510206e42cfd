"""Plays a bag to the node in lock-step: the clock stands still until each frame is dealt with."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from tqdm import tqdm

from drivor_ros.bags.playback import find_topics, play
from drivor_ros.bags.reader import Bag
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.errors import DrivorError
from drivor_ros.inputs.channels import IMAGE_TYPES, TF_TYPES, Channel, channels
from drivor_ros.inputs.collector import Collector, Outcome
from drivor_ros.ros.convert import to_rclpy
from drivor_ros.ros.messages.basic import time as time_message
from drivor_ros.ros.remote import RemoteNode
from drivor_ros.ros.types import is_installed, ros_type

_log = logging.getLogger(__name__)
_CLOCK_STEP = SECOND // 50
_LONGEST_GAP = 2 * SECOND  # a longer silence in the bag is skipped
_SETTLE = 0.005  # [s] lets the node take earlier topics first: DDS keeps no order between them
_MATCH_TIMEOUT = 20.0  # [s]
_LATCHED = ("tf_static", "map", "route", "goal", "stop_lines", "speed_limit")


class Replay:
    def __init__(self, node: Node, remote: RemoteNode, bag: Bag, rate: float) -> None:
        self._node, self._remote, self._bag, self._rate = node, remote, bag, rate
        if remote.get(["use_sim_time"])["use_sim_time"] is not True:
            raise DrivorError(f"{remote.name} must run with use_sim_time:=true to follow a bag")
        self._settings = remote.settings()
        self.outcomes: Counter[str] = Counter()  # front frames, by how they ended
        self.reasons: dict[str, str] = {}  # an example of each, in the node's words
        self._acknowledged: Counter[int] = Counter()
        self._now: int | None = None
        self._due = 0.0  # [s] steady time at which the clock showed `_now`
        self._clock = node.create_publisher(Clock, "/clock", 1)
        node.create_subscription(DiagnosticArray, f"{remote.name}/ack", self._on_ack, 100)

    def run(self) -> None:
        _log.info("waiting for %s to be ready", self._remote.name)
        self._wait_while_alive(lambda: self._remote.cameras, float("inf"))
        cameras = self._remote.cameras
        wanted = channels(self._settings, cameras)
        topics = find_topics(self._bag, wanted, self._remote.namespace)
        publishers = self._connect([c for c in wanted if c.role in topics], topics)
        # The node's own logic, run here too, tells which message completes a frame. Waiting any
        # earlier would deadlock, since a frame needs messages from just after it.
        mirror = Collector(self._settings, cameras)
        for role in publishers:
            mirror.announce(role)
        events = play(self._bag, {role: topics[role] for role in publishers})
        with tqdm(total=self._bag.counts[topics["front"]], unit="frame", disable=None) as progress:
            for role, message, now in events:
                self._advance(now)
                if ended := mirror.add(role, message, now):
                    self._remote.pause(_SETTLE)
                publisher, kind = publishers[role]
                publisher.publish(to_rclpy(message, kind))
                self._await(ended)
                progress.update(len(ended))
        for unfinished in mirror.flush():
            self._count(unfinished.problem.cause.title, str(unfinished.problem))

    def _connect(self, present: list[Channel], topics: dict[str, str]) -> dict[str, Any]:
        publishers = {}
        for channel in present:
            topic = topics[channel.role]
            kind = TF_TYPES[0] if channel.types == TF_TYPES else self._bag.types[topic]
            if not is_installed(kind):
                _log.warning("%s is left out, since %s is not installed", topic, kind)
                continue
            latched = channel.role in _LATCHED
            durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
            depth = 5 if kind in IMAGE_TYPES else 200
            qos = QoSProfile(depth=depth, durability=durability)
            name = channel.full_name(self._remote.namespace)
            publishers[channel.role] = self._node.create_publisher(ros_type(kind), name, qos), kind

        def unheard() -> list[str]:
            every = [self._clock, *(publisher for publisher, _ in publishers.values())]
            return [p.topic_name for p in every if not p.get_subscription_count()]

        if not self._remote.wait(lambda: not unheard(), _MATCH_TIMEOUT):
            raise DrivorError(
                f"{self._remote.name} does not listen on {', '.join(unheard())}; "
                "name its topics in the config rather than by remapping"
            )
        self._remote.pause(0.5)  # until the node has looked at these publishers' QoS
        return publishers

    def _advance(self, now: int) -> None:
        """Move the clock on, no faster than `rate`."""
        if self._now is None or not 0 <= now - self._now <= _LONGEST_GAP:
            for _ in range(5):  # the node listens best-effort, and must not miss a leap
                self._show(now)
                self._remote.pause(0.02)
        while self._now is not None and self._now < now:
            step = min(now - self._now, _CLOCK_STEP)
            due = max(self._due + step / SECOND / self._rate, time.monotonic() - 0.005)
            self._remote.pause(due - time.monotonic())
            self._show(self._now + step)
            self._due = due

    def _show(self, now: int) -> None:
        self._now = now
        self._clock.publish(Clock(clock=time_message(ros_type, now)))

    def _on_ack(self, ack: DiagnosticArray) -> None:
        self._acknowledged[stamp_of(ack)] += 1
        self._count(ack.status[0].name, ack.status[0].message)

    def _count(self, outcome: str, reason: str) -> None:
        self.outcomes[outcome] += 1
        self.reasons.setdefault(outcome, reason)

    def _await(self, ended: Iterable[Outcome]) -> None:
        for outcome in ended:
            is_acknowledged = partial(self._acknowledged.get, outcome.stamp)
            self._wait_while_alive(is_acknowledged, self._settings.inference_timeout + 5)
            self._acknowledged -= Counter([outcome.stamp])

    def _wait_while_alive(self, condition: Callable[[], object], timeout: float) -> None:
        def alive() -> bool:
            return bool(self._node.count_services(f"{self._remote.name}/get_parameters"))

        if not self._remote.wait(lambda: condition() or not alive(), timeout):
            raise DrivorError(f"{self._remote.name} has not answered a frame for {timeout:.0f} s")
        if not condition():
            raise DrivorError(f"{self._remote.name} has stopped")

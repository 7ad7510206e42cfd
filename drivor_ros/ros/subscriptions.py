"""Subscriptions that follow their publishers' type and QoS."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.errors import SettingsError
from drivor_ros.inputs.channels import (
    IMAGE_TYPES,
    OBJECT_TYPES,
    ODOMETRY_TYPE,
    RAW_TYPE,
    ROUTE_TYPE,
    TF_TYPES,
    Channel,
)
from drivor_ros.ros.latched import Deliveries
from drivor_ros.ros.types import is_installed, ros_type

# A lost packet of video costs every frame until the next keyframe, so more of those are queued.
_DEPTHS = dict.fromkeys(IMAGE_TYPES, 30) | dict.fromkeys((RAW_TYPE, *OBJECT_TYPES), 5)
_OTHER_DEPTH = 200
_LATCHED = DurabilityPolicy.TRANSIENT_LOCAL
_STREAM_TYPES = (*IMAGE_TYPES, *OBJECT_TYPES, ODOMETRY_TYPE)  # whose past is of no use


class Offer(NamedTuple):
    """A topic as its publishers serve it."""

    topic: str
    type: str
    reliable: bool = True
    latched: bool = False


def offers_of(topic: str, publishers: Sequence[Any]) -> list[Offer]:
    """One that every publisher can serve, and one more if any has latched messages to give."""

    def offer(serving: Sequence[Any], *, latched: bool) -> Offer:
        reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in serving)
        return Offer(topic, serving[0].topic_type, reliable, latched)

    offers = [offer(publishers, latched=False)]
    latching = [p for p in publishers if p.qos_profile.durability == _LATCHED]
    if latching and latching[0].topic_type not in _STREAM_TYPES:
        offers.append(offer(latching, latched=True))
    return offers


def qos_for(offer: Offer) -> QoSProfile:
    return QoSProfile(
        depth=_DEPTHS.get(offer.type, _OTHER_DEPTH),
        reliability=ReliabilityPolicy.RELIABLE if offer.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=_LATCHED if offer.latched else DurabilityPolicy.VOLATILE,
    )


def check_topic(topic: str, role: str) -> None:
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise SettingsError(f"'{topic}', for {role}: {reason}") from None


def _take_queued(subscription: Subscription) -> Iterator[tuple[Any, Mapping[str, Any]]]:
    """The executor takes one message of each topic in turn.

    On a busy computer a fast topic, such as odometry, would so fall seconds behind and stay there.
    """
    for _ in range(_OTHER_DEPTH):
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, False)
        if taken is None:
            return
        yield taken


class Subscriptions:
    def __init__(
        self,
        node: Node,
        channels: Sequence[Channel],
        on_message: Callable[[str, Any, int], None],
        on_publisher: Callable[[str], None],
    ) -> None:
        for channel in channels:
            check_topic(channel.topic, channel.role)
        self._node = node
        self._channels = channels
        self._on_publisher = on_publisher
        self._deliveries = {
            channel.role: Deliveries(
                partial(on_message, channel.role), accumulates=channel.types == TF_TYPES
            )
            for channel in channels
        }
        self._active: dict[str, dict[Offer, Subscription]] = {c.role: {} for c in channels}
        self.topics: dict[str, str] = {}  # by role, as remapped
        self.problems: dict[str, Problem] = {}  # by role

    def refresh(self) -> None:
        for channel in self._channels:
            offers, active = self._find(channel), self._active[channel.role]
            if not offers:  # the publishers may come back
                continue
            for offer in active.keys() - offers:
                self._node.destroy_subscription(active.pop(offer))
            for offer in offers:
                if offer not in active:
                    active[offer] = self._subscribe(offer, self._deliveries[channel.role])

    def _subscribe(self, offer: Offer, deliveries: Deliveries) -> Subscription:
        deliver = partial(deliveries.latched, time.time_ns()) if offer.latched else deliveries.live

        def on_message(message: Any, info: Mapping[str, Any]) -> None:
            deliver(message, info)
            # Under simulated time, the messages would get ahead of /clock.
            if offer.type not in _DEPTHS and not self._node.get_clock().ros_time_is_active:
                for queued in _take_queued(subscription):
                    deliver(*queued)

        subscription = self._node.create_subscription(
            ros_type(offer.type),
            offer.topic,
            on_message,
            qos_for(offer),
            # rclpy would warn of each publisher that only the other subscription can hear.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=not offer.latched),
        )
        return subscription

    def _find(self, channel: Channel) -> list[Offer]:
        node, role = self._node, channel.role
        name = expand_topic_name(channel.topic, node.get_name(), node.get_namespace())
        self.topics[role] = node.resolve_topic_name(name)
        self.problems.pop(role, None)
        for topic in name, *channel.transports(self.topics[role]):
            publishers = node.get_publishers_info_by_topic(topic)  # which applies remappings
            if usable := [p for p in publishers if p.topic_type in channel.types]:
                if not is_installed(kind := usable[0].topic_type):
                    detail = f"{topic} needs {kind}, which is not installed"
                    self.problems[role] = Problem(Cause.WRONG_TYPE, detail)
                    return []
                self._on_publisher(role)
                self.topics[role] = node.resolve_topic_name(topic)
                return offers_of(topic, usable)
            if publishers:
                detail = f"{topic} is {publishers[0].topic_type}, not {' or '.join(channel.types)}"
                self.problems[role] = Problem(Cause.WRONG_TYPE, detail)
        # Listening beforehand catches a route or command that is published only once.
        if not self._active[role] and (len(channel.types) == 1 or ROUTE_TYPE in channel.types):
            return [Offer(name, channel.types[0])]
        return []

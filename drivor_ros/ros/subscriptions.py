"""Subscriptions that follow their publishers' type and QoS."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.errors import SettingsError
from drivor_ros.inputs.channels import IMAGE_TYPES, Channel
from drivor_ros.ros.types import is_installed, ros_type

_IMAGE_DEPTH, _OTHER_DEPTH = 5, 200


class Offer(NamedTuple):
    topic: str
    type: str
    reliable: bool = True
    latched: bool = False


def offer_of(topic: str, publishers: Sequence[Any]) -> Offer:
    """The strongest QoS that every one of `publishers` can serve."""
    profiles = [publisher.qos_profile for publisher in publishers]
    reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles)
    latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles)
    return Offer(topic, publishers[0].topic_type, reliable, latched)


def qos_for(offer: Offer) -> QoSProfile:
    return QoSProfile(
        depth=_IMAGE_DEPTH if offer.type in IMAGE_TYPES else _OTHER_DEPTH,
        reliability=ReliabilityPolicy["RELIABLE" if offer.reliable else "BEST_EFFORT"],
        durability=DurabilityPolicy["TRANSIENT_LOCAL" if offer.latched else "VOLATILE"],
    )


def _check_topic(channel: Channel) -> None:
    try:
        validate_topic_name(channel.topic)
    except InvalidTopicNameException as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise SettingsError(f"'{channel.topic}', for {channel.role}: {reason}") from None


class Subscriptions:
    def __init__(
        self,
        node: Node,
        channels: Sequence[Channel],
        on_message: Callable[[str, Any], None],
        on_publisher: Callable[[str], None],
    ) -> None:
        for channel in channels:
            _check_topic(channel)
        self._node = node
        self._channels = channels
        self._on_message = on_message
        self._on_publisher = on_publisher
        self._active: dict[str, tuple[Offer, Subscription]] = {}
        self.topics: dict[str, str] = {}  # by role, as remapped
        self.problems: dict[str, Problem] = {}  # by role

    def refresh(self) -> None:
        for channel in self._channels:
            offer = self._find(channel)
            active, subscription = self._active.get(channel.role, (None, None))
            if offer is None or offer == active:
                continue
            if subscription:
                self._node.destroy_subscription(subscription)
            callback = partial(self._on_message, channel.role)
            self._active[channel.role] = (
                offer,
                self._node.create_subscription(
                    ros_type(offer.type), offer.topic, callback, qos_for(offer)
                ),
            )

    def _find(self, channel: Channel) -> Offer | None:
        node, role = self._node, channel.role
        name = expand_topic_name(channel.topic, node.get_name(), node.get_namespace())
        self.topics[role] = node.resolve_topic_name(name)
        self.problems.pop(role, None)
        compressed = [f"{self.topics[role]}/compressed"] if channel.types == IMAGE_TYPES else []
        for topic in name, *compressed:
            publishers = node.get_publishers_info_by_topic(topic)  # which applies remappings
            if usable := [p for p in publishers if p.topic_type in channel.types]:
                offer = offer_of(topic, usable)
                if not is_installed(offer.type):
                    detail = f"{topic} needs {offer.type}, which is not installed"
                    self.problems[role] = Problem(Cause.WRONG_TYPE, detail)
                    return None
                self._on_publisher(role)
                self.topics[role] = node.resolve_topic_name(topic)
                return offer
            if publishers:
                detail = f"{topic} is {publishers[0].topic_type}, not {' or '.join(channel.types)}"
                self.problems[role] = Problem(Cause.WRONG_TYPE, detail)
        # Listening beforehand catches a route or command that is published only once.
        if role not in self._active and len(channel.types) == 1:
            return Offer(name, channel.types[0])
        return None

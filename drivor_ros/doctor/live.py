"""Listens to a live graph for `drivor doctor`. It publishes nothing."""

import time
from functools import partial
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from drivor_ros.doctor.survey import Survey, is_input
from drivor_ros.ros.subscriptions import offers_of, qos_for
from drivor_ros.ros.types import is_installed, ros_type

_DISCOVERY = 3.5  # [s] Fast DDS participants announce themselves every 3


def survey_graph(node: Node, duration: float) -> Survey:
    executor = SingleThreadedExecutor()
    executor.add_node(node)

    def listen(seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            executor.spin_once(0.05)

    def hear(topic: str, message: Any) -> None:
        survey.add(topic, message, node.get_clock().now().nanoseconds)

    listen(_DISCOVERY)
    publishers = {
        t: node.get_publishers_info_by_topic(t) for t, _ in node.get_topic_names_and_types()
    }
    offers = [o for topic, found in publishers.items() if found for o in offers_of(topic, found)]
    survey = Survey({offer.topic: offer.type for offer in offers})
    if "/clock" in survey.types:
        survey.simulated_time = True
        survey.notes.append("/clock is published, so the node needs `use_sim_time`")
        node.set_parameters([Parameter("use_sim_time", value=True)])
        listen(0.5)
    for offer in (offer for offer in offers if is_input(offer.topic, offer.type)):
        if is_installed(offer.type):
            callback = partial(hear, offer.topic)
            node.create_subscription(ros_type(offer.type), offer.topic, callback, qos_for(offer))
        else:
            survey.notes.append(f"{offer.topic} needs {offer.type}, which is not installed")
    listen(duration)
    return survey

"""Runs the node as a process."""

import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor

from drivor_ros.core.startup import lasting_objects
from drivor_ros.ros.node import DrivorNode
from drivor_ros.ros.session import keep_image_buffers, ros_session
from drivor_ros.settings.sources import Source


def run_node(options: Source, config: Path | None, ros_arguments: Sequence[str]) -> None:
    # A thread that wants the interpreter waits this long for one that draws; the default is 5 ms.
    sys.setswitchinterval(0.0005)
    stop = threading.Event()
    with ros_session(ros_arguments), ThreadPoolExecutor(1, "executor") as threads:
        node = DrivorNode(options, config, ros_arguments)
        spinning = threads.submit(_spin, node, stop)
        try:
            with suppress(KeyboardInterrupt):
                # Slow, and on this thread so that Ctrl-C unwinds a download.
                with lasting_objects():
                    import drivor_ros.ros.loop  # noqa: F401
                    from drivor_ros.network.engine import load_engine
                    from drivor_ros.planning.warm_up import compile_rules
                engine = load_engine(node.parameters.settings)
                compile_rules()
                keep_image_buffers()
                node.start(engine)
                spinning.exception()
        finally:
            stop.set()
        if not spinning.result():
            # The interpreter cannot shut down cleanly around a thread that is inside the network.
            sys.stdout.flush()
            os._exit(0)


def _spin(node: DrivorNode, stop: threading.Event) -> bool:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop.is_set():
            executor.spin_once()
    finally:
        idle = node.close()
    return idle

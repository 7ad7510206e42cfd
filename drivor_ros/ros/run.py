"""Runs the node as a process."""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor

from drivor_ros.core.startup import lasting_objects
from drivor_ros.ros.node import DrivorNode
from drivor_ros.ros.session import keep_image_buffers, ros_session
from drivor_ros.settings.sources import Source

_HUNG, _SIGNAL_PERIOD = 30.0, 0.2  # [s]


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
                # A signal that another thread receives does not end a wait without a timeout.
                while not spinning.done():
                    time.sleep(_SIGNAL_PERIOD)
        finally:
            stop.set()
        if not spinning.result():
            # The interpreter cannot shut down cleanly around a thread that is inside the network.
            sys.stdout.flush()
            os._exit(0)


def _spin(node: DrivorNode, stop: threading.Event) -> bool:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    # If this thread hangs, so do the diagnostics. Python then logs where each thread is.
    postpone_dump = partial(faulthandler.dump_traceback_later, _HUNG)
    node.create_timer(1.0, postpone_dump, clock=Clock(clock_type=ClockType.STEADY_TIME))
    try:
        while not stop.is_set():
            executor.spin_once()
    finally:
        faulthandler.cancel_dump_traceback_later()
        idle = node.close()
    return idle

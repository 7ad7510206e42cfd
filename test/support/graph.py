"""A stand-in vehicle on a real ROS graph, and ways to start the node beside it."""

import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from drivor_ros.bags.writer import DEFAULT_TOPICS
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.ros.messages import basic
from drivor_ros.ros.node import DrivorNode
from drivor_ros.ros.types import is_installed, ros_type
from support.drives import Motion, image

DRIVOR = (
    [shutil.which("drivor")] if shutil.which("drivor") else [sys.executable, "-m", "drivor_ros"]
)
OUTPUTS = {
    "path": "nav_msgs/msg/Path",
    "plan": "drivor_ros/msg/Plan",
    "ack": "diagnostic_msgs/msg/DiagnosticArray",
    "markers": "visualization_msgs/msg/MarkerArray",
    "view/compressed": "sensor_msgs/msg/CompressedImage",
    "trajectory": "autoware_planning_msgs/msg/Trajectory",
}


class Car:
    """It drives on simulated time, so that a slow machine changes nothing."""

    def __init__(self, namespace, motion=None, reliable=True, outputs=OUTPUTS):
        self.namespace, self.motion, self.reliable = namespace, motion or Motion(), reliable
        self.node = Node("car", namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.clock = self.node.create_publisher(ros_type("rosgraph_msgs/msg/Clock"), "/clock", 1)
        self.parameters = AsyncParameterClient(self.node, f"{namespace}/drivor")
        self.publishers, self.statuses = {}, {}
        self.heard = {topic: [] for topic in OUTPUTS}
        self.subscriptions = [
            self.node.create_subscription(ros_type(kind), f"drivor/{t}", self.heard[t].append, 100)
            for t, kind in OUTPUTS.items()
            if t in outputs and is_installed(kind)
        ]
        self.node.create_subscription(ros_type(OUTPUTS["ack"]), "/diagnostics", self._note, 10)
        self.paths, self.plans, self.acks = (self.heard[t] for t in ("path", "plan", "ack"))
        self.t = 100.0

    def _note(self, array):
        prefix = f"{self.namespace[1:]}/drivor: "
        self.statuses |= {s.name.removeprefix(prefix): s for s in array.status if prefix in s.name}

    def wait(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, {n: s.message for n, s in self.statuses.items()}
            self.executor.spin_once(0.01)
        return result

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def says(self, *words, status="planner"):
        def said():
            return status in self.statuses and all(
                w in self.statuses[status].message for w in words
            )

        self.wait(said)
        return self.statuses[status]

    def advertise(self, role, kind, latched=False):
        qos = QoSProfile(
            depth=50,
            reliability=ReliabilityPolicy["RELIABLE" if self.reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if latched else "VOLATILE"],
        )
        self.publishers[role] = self.node.create_publisher(
            ros_type(kind), DEFAULT_TOPICS[role][1:], qos
        )
        return self.publishers[role]

    def power_on(self):
        for name in CAMERAS:
            self.advertise(name, "sensor_msgs/msg/Image")
        self.advertise("odometry", "nav_msgs/msg/Odometry")
        return self

    def connect(self):
        self.wait(lambda: all(p.get_subscription_count() for p in self.publishers.values()))
        self.wait(lambda: all(s.get_publisher_count() for s in self.subscriptions))
        self.wait(self.parameters.services_are_ready)
        self.pause(0.25)
        self.jump_to(self.t)

    def set_clock(self, t):
        message = ros_type("rosgraph_msgs/msg/Clock")(clock=basic.time(ros_type, nanoseconds(t)))
        self.clock.publish(message)
        self.pause(0.02)

    def jump_to(self, t):
        self.t = t
        for _ in range(3):
            self.set_clock(t)
        for earlier in (0.2, 0.15, 0.1):
            self.publishers["odometry"].publish(self.motion.odometry(t - earlier, ros_type))

    def frame(self, without=(), wait=True, **messages):
        """Publish one set and move on by 0.1 s. Returns how the node acknowledged it."""
        t, self.t = self.t, round(self.t + 0.1, 6)
        self.set_clock(t + 0.05)
        for offset in (-0.05, 0.0):
            self.publishers["odometry"].publish(self.motion.odometry(t + offset, ros_type))
        before = len(self.acks)
        for name in CAMERAS:
            if name not in without:
                self.publishers[name].publish(messages.get(name) or image(name, t, ros_type))
        if not wait:
            return self.pause(0.03)
        [ack] = self.wait(lambda: [a for a in self.acks[before:] if stamp_of(a) == nanoseconds(t)])
        if ack.status[0].name == "planned":
            for heard in (self.paths, self.plans)[: 1 + is_installed(OUTPUTS["plan"])]:
                self.wait(lambda h=heard: h and stamp_of(h[-1]) == nanoseconds(t))
        return ack.status[0]

    def call(self, future):
        self.wait(future.done)
        return future.result()

    def set(self, values, atomically=False):
        parameters = [Parameter(name, value=value) for name, value in values.items()]
        if atomically:
            return self.call(self.parameters.set_parameters_atomically(parameters)).result
        return self.call(self.parameters.set_parameters(parameters)).results[-1]

    def get(self, name):
        return self.call(self.parameters.get_parameters([name])).values[0]

    def withdrawn(self):
        return self.wait(lambda: self.paths and not self.paths[-1].poses)

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()


@contextmanager
def node_in_thread(namespace, engine, values):
    node = DrivorNode({"use_sim_time": True, "rig.as_trained": True, **values}, namespace=namespace)
    node.start(engine)
    executor, stop = SingleThreadedExecutor(), threading.Event()
    executor.add_node(node)

    def spin():
        while not stop.is_set():
            executor.spin_once()

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield node
    finally:
        stop.set()
        thread.join()
        node.close()
        executor.shutdown()
        node.destroy_node()


@contextmanager
def process(*words, **options):
    child = subprocess.Popen([str(word) for word in words], text=True, **options)
    try:
        yield child
    finally:
        child.send_signal(signal.SIGINT)
        try:
            child.wait(20)
        finally:
            child.kill()


def node_process(car, *words, **options):
    ros = "--ros-args", "-r", f"__ns:={car.namespace}", "-p", "use_sim_time:=true"
    ros += "-p", "rig.as_trained:=true"
    return process(*DRIVOR, "node", *words, *ros, **options)


def replay(car, bag):
    words = "replay", bag, "--ros-args", "-r", f"__ns:={car.namespace}"
    with process(*DRIVOR, *words, stdout=subprocess.PIPE) as player:
        car.wait(lambda: player.poll() is not None, timeout=200)
        car.pause(0.2)
        assert player.returncode == 0
        return player.stdout.read()

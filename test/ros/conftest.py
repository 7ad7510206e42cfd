import itertools
from contextlib import ExitStack

import pytest

rclpy = pytest.importorskip("rclpy")
from support.graph import Car, node_in_thread  # noqa: E402

_numbers = itertools.count()


@pytest.fixture(scope="session")
def ros():
    rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def car(ros):
    car = Car(f"/test{next(_numbers)}")
    yield car
    car.close()


@pytest.fixture
def start(car, tiny_engine):
    """Starts the node beside the car."""
    with ExitStack() as stack:

        def start(values=None, engine=tiny_engine):
            stack.enter_context(node_in_thread(car.namespace, engine, values or {}))

        yield start


@pytest.fixture
def driving(car, start):
    """A car with one plan."""
    car.power_on()
    start()
    car.connect()
    assert car.frame().name == "planned"
    return car


@pytest.fixture
def plan_messages():
    pytest.importorskip("drivor_ros.msg", reason="only colcon builds drivor_ros/Plan")

import threading

import numpy as np
import pytest
from rclpy.duration import Duration

from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.inputs.channels import ODOMETRY_TYPE, Channel
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.subscriptions import Subscriptions
from drivor_ros.ros.types import ros_type
from support.drives import IMAGES, Motion, image

ERROR, WARN = b"\x02", b"\x01"


def positions(path):
    return np.array([(p.pose.position.x, p.pose.position.y) for p in path.poses])


@pytest.mark.parametrize("reliable", [True, False])
@pytest.mark.parametrize("cameras_first", [True, False])
def test_any_qos_in_any_order_of_starting(car, start, reliable, cameras_first):
    car.reliable = reliable
    if cameras_first:
        car.power_on()
    start()
    if not cameras_first:
        car.says("No input yet", "front", "odometry")
        car.power_on()
    car.connect()
    assert car.frame().name == "planned"
    path = car.paths[-1]
    assert (path.header.frame_id, stamp_of(path)) == ("odom", nanoseconds(100))
    assert [stamp_of(p) for p in path.poses] == [nanoseconds(100 + k / 10) for k in range(41)]


def test_a_camera_comes_back_compressed_and_best_effort(driving):
    car = driving
    car.node.destroy_publisher(car.publishers["left"])
    car.reliable = False
    left = car.publishers["left"] = car.node.create_publisher(
        ros_type("sensor_msgs/msg/CompressedImage"), "camera/left/image/compressed", 5
    )
    car.wait(left.get_subscription_count)
    car.pause(0.2)
    jpeg = sensors.jpeg_image(ros_type, nanoseconds(car.t), "", sensors.encode_jpeg(IMAGES["left"]))
    assert car.frame(left=jpeg).name == "planned"


def test_queued_odometry_is_taken_in_one_turn_and_in_order(car):
    """Else it falls seconds behind the cameras on a busy computer, and nothing is planned."""
    heard, kind = [], ros_type(ODOMETRY_TYPE)
    publisher = car.node.create_publisher(kind, "odom", 200)
    inputs = [Channel("odometry", "odom", (ODOMETRY_TYPE,))]
    subscriptions = Subscriptions(
        car.node, inputs, lambda _, message, __: heard.append(stamp_of(message)), lambda _: None
    )
    car.wait(lambda: subscriptions.refresh() or publisher.get_subscription_count())
    for stamp in range(100):
        publisher.publish(sensors.odometry(ros_type, stamp, "odom", np.eye(4), [0.0], []))
    assert publisher.wait_for_all_acked(Duration(seconds=30))
    car.wait(lambda: heard)
    assert heard == list(range(100))


def test_a_topic_of_another_type_is_named(car, start):
    car.advertise("front", "std_msgs/msg/String")
    start()
    car.says("Wrong message type", "camera/front/image", "std_msgs/msg/String")


def test_offset_cameras_give_one_plan_for_each_front_frame(driving):
    for _ in range(5):
        offsets = zip(CAMERAS, (0, 0.015, 0.03, 0.045), strict=True)
        late = {name: image(name, driving.t + offset, ros_type) for name, offset in offsets}
        assert driving.frame(**late).name == "planned"
    assert len(driving.paths) == 6


@pytest.mark.parametrize("fault", ["stops", "repeats its stamp"])
def test_a_dead_camera_withdraws_the_plan_until_it_returns(driving, fault):
    car = driving
    frozen = {"without": ["back"]} if fault == "stops" else {"back": image("back", 100, ros_type)}
    for _ in range(8):
        car.frame(wait=False, **frozen)
    car.withdrawn()
    assert len(car.paths) == 2
    status = car.says("Input stopped", "back")
    assert status.level == ERROR
    assert "left" not in status.message
    assert car.frame().name == "planned"
    car.says("Planning")
    assert len(car.acks) == 10  # each front frame, planned or not


def test_a_looping_bag_plans_the_second_lap_like_the_first(driving):
    car = driving
    for _ in range(9):
        car.frame()
    first_lap = list(car.paths)
    car.jump_to(100.0)
    assert [car.frame().name for _ in range(10)] == ["planned"] * 10
    withdrawal, *second_lap = car.paths[10:]
    assert not withdrawal.poses
    np.testing.assert_allclose(
        [*map(positions, second_lap)], [*map(positions, first_lap)], atol=1e-4
    )


def test_old_stamps_without_simulated_time_name_it(car, start):
    car.power_on()
    start({"use_sim_time": False, "input_timeout": 30})
    car.connect()
    assert "use_sim_time" in car.frame().message
    car.says("Old stamps", "use_sim_time")
    assert not car.paths


def test_future_stamps_are_refused_by_name_and_poison_nothing(driving):
    driving.frame(wait=False, right=image("right", 5000, ros_type))
    driving.says("Stamp from the future", "right", status="right")
    assert len(driving.paths) == 1
    assert driving.frame().name == "planned"


def test_a_bad_frame_is_refused_by_name_and_the_node_lives(driving):
    short = image("left", driving.t, ros_type)
    short.data = short.data[:100]
    assert "Image refused: left" in driving.frame(left=short).message
    assert driving.frame().name == "planned"
    assert all(path.poses for path in driving.paths)


class Faulty:
    """The real engine, behind a gate that a test can close."""

    def __init__(self, engine):
        self.engine, self.open, self.error, self.calls = engine, threading.Event(), None, 0
        self.open.set()

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def propose(self, observation):
        self.calls += 1
        self.open.wait(30)
        if self.error:
            raise self.error
        return self.engine.propose(observation)


@pytest.fixture
def faulty(car, start, tiny_engine):
    car.power_on()
    start({"inference_timeout": 1.5}, engine := Faulty(tiny_engine))
    car.connect()
    car.frame()
    yield engine
    engine.open.set()


def test_slow_inference_withdraws_the_path_and_its_result_is_not_published(car, faulty):
    faulty.open.clear()
    for _ in range(8):
        car.frame(wait=False)
    car.withdrawn()
    assert car.set({"weights.ttc": 1.0}).successful  # parameters answer meanwhile
    faulty.open.set()
    car.wait(lambda: len(car.acks) == 9 and len(car.paths) == 3)
    [late] = [ack.status[0].message for ack in car.acks if ack.status[0].name == "Plan too old"]
    assert all(word in late for word in ("0.75 s", "GPU", "drivor replay", "max_plan_age"))
    assert stamp_of(car.paths[-1]) == nanoseconds(100.8)  # the newest set, and none in between
    assert faulty.calls == 3


def test_a_hang_is_noticed_while_simulated_time_stands_still(car, faulty):
    faulty.open.clear()
    car.frame(wait=False)
    car.says("Inference hangs")
    car.withdrawn()
    faulty.open.set()
    assert car.frame().name == "planned"


def test_a_failure_withdraws_at_once(car, faulty):
    faulty.error = RuntimeError("CUDA out of memory")
    assert "out of memory" in car.frame().message
    car.withdrawn()
    faulty.error = None
    assert car.frame().name == "planned"


def test_a_weight_change_does_not_run_the_network(car, faulty):
    car.set({"weights.progress": 9.0})
    car.wait(lambda: len(car.paths) == 2)
    assert faulty.calls == 1


def test_a_frame_that_never_completes_is_acknowledged(driving):
    assert driving.frame(without=["left"]).name == "Input stopped"


def test_a_localisation_jump_withdraws_the_path_and_planning_resumes(driving):
    driving.motion = Motion(start=(0, 30, 0))
    driving.frame()
    driving.withdrawn()
    assert driving.frame().name == "planned"
    np.testing.assert_allclose(positions(driving.paths[-1])[0], (1, 30))


def test_a_command_expires_with_its_publisher(car, start, plan_messages):
    command = car.power_on().advertise("command", "std_msgs/msg/String")
    start({"command.timeout": 0.3})
    car.connect()
    assert car.says("will not turn", status="intent").level == WARN
    command.publish(ros_type("std_msgs/msg/String")(data=" Left "))
    car.says("Given", status="intent")
    car.node.destroy_publisher(command)
    for _ in range(5):
        car.frame()
    assert [plan.command for plan in car.plans] == ["left"] * 3 + ["straight"] * 2
    car.says("Command expired", status="intent")


def test_a_latched_route_from_before_the_start_is_followed(car, start, plan_messages):
    line = np.array([[-10.0, 0], [10, 0], [10, -50]])
    route = car.power_on().advertise("route", "nav_msgs/msg/Path", latched=True)
    route.publish(sensors.route(ros_type, 0, "odom", line))
    start()
    car.connect()
    car.says("Given", status="intent")
    car.frame()
    assert (car.plans[-1].command, car.plans[-1].command_source) == ("right", "route")


def test_a_replaced_latched_route_is_not_revived(car, start, plan_messages):
    def turn(side):
        return sensors.route(ros_type, 0, "odom", np.array([[-10.0, 0], [10, 0], [10, 50 * side]]))

    car.power_on().advertise("route", "nav_msgs/msg/Path", latched=True).publish(turn(-1))
    start()
    car.connect()
    car.says("Given", status="intent")
    visitor = car.node.create_publisher(ros_type("nav_msgs/msg/Path"), "route", 1)
    car.wait(visitor.get_subscription_count)
    car.pause(0.5)
    visitor.publish(turn(1))
    car.pause(0.2)
    car.node.destroy_publisher(visitor)
    car.pause(0.8)
    car.frame()
    assert car.plans[-1].command == "left"
    car.publishers["route"].publish(turn(-1))  # said anew, it counts again
    car.pause(0.2)
    car.frame()
    assert car.plans[-1].command == "right"


def test_a_latched_route_is_heard_beside_a_volatile_publisher(car, start):
    line = sensors.route(ros_type, 0, "odom", np.array([[-10.0, 0], [50, 0]]))
    car.power_on().advertise("route", "nav_msgs/msg/Path", latched=True).publish(line)
    car.node.create_publisher(ros_type("nav_msgs/msg/Path"), "route", 1)
    start()
    assert car.says("Given", status="intent")


@pytest.mark.parametrize("said", ["before the start", "while it runs"])
def test_an_expired_latched_command_stays_expired(car, start, plan_messages, said):
    kind, command = "std_msgs/msg/String", ros_type("std_msgs/msg/String")(data="left")
    latched = car.power_on().advertise("command", kind, latched=True)
    if said == "before the start":
        latched.publish(command)
        car.pause(0.5)
    start({"command.timeout": 0.3})
    car.connect()
    if said == "while it runs":
        latched.publish(command)
        for _ in range(5):
            car.frame()
        visitor = car.node.create_publisher(ros_type(kind), "command", 1)
        car.pause(0.6)
        car.node.destroy_publisher(visitor)
        car.pause(0.6)
    car.frame()
    assert (car.plans[-1].command, car.plans[-1].command_source) == ("straight", "default")


def test_swapped_cameras_are_refused_through_live_tf(car, start):
    pytest.importorskip("tf2_msgs")
    from drivor_ros.ros.convert import to_rclpy
    from support.drives import calibration

    swapped = NUPLAN_RIG | {"left": NUPLAN_RIG["right"], "right": NUPLAN_RIG["left"]}
    for role, message, _ in calibration(swapped):
        car.advertise(role, message.__msgtype__, latched=True).publish(to_rclpy(message))
    car.power_on()
    start()
    car.connect()
    assert "Camera looks elsewhere: left" in car.frame().message


def test_diagnostics_hold_the_figures(driving):
    for _ in range(3):
        driving.frame()

    def values(name):
        return {pair.key: pair.value for pair in driving.says(status=name).values}

    driving.wait(lambda: values("network")["frames_planned"] == "4")
    assert (
        values("back").items() >= {"rate_hz": "10.0", "skew_s": "+0.000", "age_s": "0.050"}.items()
    )
    network = values("network")
    assert (network["precision"], network["checkpoint"]) == ("fp32", "tiny.safetensors")
    assert network["latency_p50_ms"] == network["latency_p99_ms"] == "50.0"


def test_markers_are_replaced_and_then_deleted(driving):
    car, arrays = driving, driving.heard["markers"]
    for count in (2, 3):
        car.wait(lambda n=count: len(arrays) == n - 1)
        car.frame()
    car.wait(lambda: len(arrays) == 3 and car.heard["view/compressed"])
    car.set_clock(car.t + 1)
    car.wait(lambda: len(arrays) == 4)
    assert len({tuple((m.ns, m.id) for m in array.markers) for array in arrays}) == 1
    shown = [{m.ns for m in array.markers if m.action == 0} for array in arrays]
    assert shown == [{"candidates", "choice", "scores", "vehicle"}] * 3 + [set()]

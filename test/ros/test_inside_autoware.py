"""The node among Autoware's global parameters and, where they are installed, its messages."""

import pytest

from drivor_ros.core.stamps import stamp_of
from drivor_ros.errors import SettingsError
from drivor_ros.ros.types import ros_type
from drivor_ros.settings.sources import is_foreign, make_settings
from support.autoware import table_of
from support.graph import DRIVOR, process

GLOBALS = {
    **{"wheel_radius": 0.383, "wheel_width": 0.235, "wheel_base": 2.79, "wheel_tread": 1.64},
    **{"front_overhang": 1.0, "rear_overhang": 1.1, "left_overhang": 0.128},
    **{"right_overhang": 0.128, "vehicle_height": 2.5, "max_steer_angle": 0.7},
}


def test_the_node_takes_the_vehicles_size_and_ignores_foreign_names(car, tiny):
    values = GLOBALS | {"ego_nearest_dist_threshold": 3.0, "checkpoint": tiny}
    words = [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]
    with process(*DRIVOR, "node", "--ros-args", "-r", f"__ns:={car.namespace}", *words):
        car.wait(car.parameters.services_are_ready, timeout=60)
        car.pause(0.3)
        sizes = [car.get(f"vehicle.{name}") for name in ("wheelbase", "front", "rear", "width")]
    assert [size.double_value for size in sizes] == [2.79, 3.79, 1.1, 1.896]


def test_our_own_name_beside_them_wins():
    settings = make_settings([{"vehicle.front": 9.0}, GLOBALS | {"vehicle.width": 2.2}])
    assert (settings.vehicle.front, settings.vehicle.width) == (3.79, 2.2)
    assert settings.follower.max_steering == 0.7
    with pytest.raises(SettingsError, match="wheel_base cannot be 'long'"):
        make_settings([{"wheel_base": "long"}])


@pytest.mark.parametrize(
    "name", ["speed_limt", "stlye", "vehicle_width", "weights.speed", "wieghts.ttc", "timegap"]
)
def test_a_near_miss_of_a_setting_is_not_foreign(name):
    assert not is_foreign(name)


@pytest.mark.parametrize("name", ["vehicle_id", "vehicle_model", "max_vel", "normal.min_acc"])
def test_other_nodes_parameters_are(name):
    assert is_foreign(name)


@pytest.fixture
def autoware():
    pytest.importorskip("autoware_planning_msgs")


def test_a_withdrawal_brakes_to_rest_and_then_falls_silent(autoware, driving):
    heard = driving.heard["trajectory"]
    driving.wait(lambda: heard)
    for step in range(3, 30):
        driving.set_clock(100 + step / 5)
        driving.pause(0.06)
    speeds = [table_of(message)[0, 4] for message in heard]
    assert speeds[0] == 5
    assert speeds[-1] == 0
    assert speeds[1:] == sorted(speeds[1:], reverse=True)
    assert len(heard) > 10 and stamp_of(heard[-1]) < 105e9


def test_it_stays_silent_beside_another_planner(autoware, driving):
    kind = ros_type("autoware_planning_msgs/msg/Trajectory")
    driving.node.create_publisher(kind, "drivor/trajectory", 1)
    driving.says("Another planner publishes the trajectory")
    driving.frame()
    driving.pause(0.2)
    assert len(driving.heard["trajectory"]) == 1

"""Bags made from Autoware's own dumps, on its own maps."""

import csv
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type, earlier_types
from drivor_ros.core.problems import Cause
from drivor_ros.errors import BagError, InputError
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.world.maps.files import read_map
from drivor_ros.world.polylines import distance_along, distances_of, interpolate
from support.autoware import (
    GREEN,
    LIMIT,
    OBJECTS,
    RED,
    ROUTE,
    SIGNALS,
    TOPICS,
    events_of,
    lights,
    message_from,
    read_dump,
    start_of,
)
from support.bag_forms import FORMS
from support.drives import save_bag
from support.town import Drive

OWN, LEFT, RIGHT = 3010757, 3010755, 3010759  # the signals of three lanes side by side


@pytest.fixture
def map_of(shared, tmp_path):
    """As in a folder of Autoware's, with the projection beside it."""

    def copy(name):
        (tmp_path / "map_projector_info.yaml").write_text(
            "projector_type: MGRS\nmgrs_grid: 54SVE\n"
        )
        return shutil.copyfile(shared / f"data/autoware/{name}.osm", tmp_path / "lanelet2_map.osm")

    return copy


@pytest.fixture(scope="module")
def dump(shared):
    return read_dump(shared, "intersection")


def driving(dump, map_of, **changes):
    drive = Drive(
        start_of(dump), road_map=None, **{"map.file": str(map_of("intersection"))} | changes
    )
    drive.send("route", message_from(ROUTE, dump["route"]))
    return drive


@pytest.mark.parametrize("name", ["intersection", "campus"])
def test_the_route_follows_autowares_own_path_to_its_goal(shared, map_of, tmp_path, name):
    dump = read_dump(shared, name)
    settings = load_settings("autoware", **{"map.file": str(map_of(name))})
    with Bag(save_bag(tmp_path / "bag", events_of(dump), TOPICS)) as bag:
        steps = list(Recording(bag, settings, CheckpointInfo()).steps(Window()))
    step = next(step for step in steps if step.begun)
    capture = step.begun[0].job.capture
    line, goal = capture.route.route.points, dump["route"]["goal_pose"]["position"]
    places = (each["point"]["pose"]["position"] for each in dump["path_with_lane_id"]["points"])
    theirs = np.array([(place["x"], place["y"]) for place in places])
    along = distance_along(line, theirs)
    apart = np.linalg.norm(interpolate(line, distances_of(line), along) - theirs, axis=1)
    assert apart[(along > 0) & (along < distances_of(line)[-1] - 15)].max() < 0.5
    assert line[-1] == pytest.approx((goal["x"], goal["y"]), abs=0.6)
    here = distance_along(line, np.array([start_of(dump)[:2]]))[0]
    assert capture.to_the_goal == pytest.approx(distances_of(line)[-1] - here, abs=0.1)
    assert len(set(step.state.world.objects.prediction.names)) == len(
        dump["dynamic_object"]["objects"]
    )


@pytest.mark.parametrize("own", [RED, GREEN])
def test_the_car_heeds_its_own_lanes_signal_whatever_its_neighbours_show(dump, map_of, own):
    drive = driving(dump, map_of)

    def run(seconds, own):
        for _ in range(10 * seconds):
            drive.send(
                "signals", lights({OWN: own, LEFT: RED + GREEN - own, RIGHT: RED + GREEN - own})
            )
            drive.run(0.1)

    run(12, own)
    if own == RED:
        [line] = (
            g
            for g in drive.decision.context.map.gates
            if g.gate.signal == str(OWN) and g.gate.kind == "signal"
        )
        assert drive.speed < 0.05
        assert 0 < line.gate.pose[1] - drive.bumper[1] < 1.5
    else:
        assert "signal" not in drive.reasons
    run(19, GREEN)
    goal = dump["route"]["goal_pose"]["position"]
    assert (*drive.state[:2], drive.speed) == pytest.approx((goal["x"], goal["y"], 0), abs=0.5)


@pytest.mark.parametrize(("own", "slowed_by"), [(RED, "signal"), (GREEN, "")])
def test_doctor_writes_the_whole_config_and_eval_reads_the_bag_with_it(
    drivor, dump, map_of, tiny, tmp_path, quick, own, slowed_by
):
    events = events_of(dump, lights({OWN: own, LEFT: RED + GREEN - own}))
    events.insert(0, ("speed_limit", bag_type(LIMIT)(max_velocity=11.0), events[0][2]))
    bag, config = save_bag(tmp_path / "bag", events, TOPICS), tmp_path / "car.yaml"
    assert "need its map" in " ".join(
        drivor("doctor", bag, "--out", tmp_path / "a.yaml").out.split()
    )
    result = drivor("doctor", bag, "--map", map_of("intersection"), "--out", config)
    assert (result.code, "This is Autoware" in result.out) == (0, True), result.out
    ours, preset = (
        load_settings(config),
        load_settings("autoware", **{"map.file": str(map_of("intersection"))}),
    )
    assert {name for name, value in ours.flat().items() if value != preset.flat()[name]} == {
        "tf.topic",
        "tf.static_topic",
    }
    drivor("eval", bag, "--config", config, "--checkpoint", tiny, "--out", tmp_path / "run")
    with (tmp_path / "run/frames.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["outcome"] for row in rows} == {"planned"}
    assert rows[-1]["slowed_by"] == slowed_by


def test_the_external_limit_acts_at_once_and_a_senseless_one_is_refused(dump, map_of):
    drive = driving(dump, map_of).run(3)
    drive.send("speed_limit", bag_type(LIMIT)(max_velocity=2.0))
    assert drive.decision.plan.trajectory.speeds[-1] == pytest.approx(2)
    drive.send("speed_limit", bag_type(LIMIT)(max_velocity=float("nan")))
    assert drive.run(0.1).problems[0].cause == Cause.BAD_SPEED_LIMIT


def test_a_lanelet_that_the_map_lacks_is_refused_by_name(dump, map_of):
    drive, route = driving(dump, map_of), message_from(ROUTE, dump["route"])
    route.segments[1].preferred_primitive.id = 777
    drive.send("route", route)
    assert "Route refused: the map has no lane 777" in str(drive.run(0.1).problems[0])


def without_definitions(tmp_path, events, statement="", *values):
    bag = FORMS["no definitions"](save_bag(tmp_path / "mcap", events, TOPICS), tmp_path / "bag")
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
        database.execute(statement, values)
    return Bag(bag)


@pytest.mark.parametrize("groups", [0, 1, 3])
def test_signals_are_read_with_or_without_their_predictions_field(tmp_path, groups):
    message = lights(dict.fromkeys([OWN, LEFT, RIGHT][:groups], GREEN))
    earlier = bytes(earlier_types().serialize_cdr(message, SIGNALS))
    events = [("signals", message, 1), ("signals", message, 2)]
    change = "UPDATE messages SET data = ? WHERE timestamp = 1"
    with without_definitions(tmp_path, events, change, earlier) as bag:
        for _, _, read in bag.messages([TOPICS["signals"]]):
            found = [
                (g.traffic_light_group_id, g.elements[0].color) for g in read.traffic_light_groups
            ]
            assert found == [(group, GREEN) for group in [OWN, LEFT, RIGHT][:groups]]
        assert not bag.warnings


def test_autoware_auto_objects_without_their_definition_are_refused(dump, tmp_path):
    events = [("objects", message_from(OBJECTS, dump["dynamic_object"]), 1)]
    older = OBJECTS.replace("autoware_", "autoware_auto_")
    with (
        without_definitions(tmp_path, events, "UPDATE topics SET type = ?", older) as bag,
        pytest.raises(BagError, match=f"no usable definition of {older}"),
    ):
        list(bag.messages([TOPICS["objects"]]))


def test_a_projection_beside_the_map_that_cannot_be_used_is_named(map_of):
    file = map_of("campus")
    file.with_name("map_projector_info.yaml").write_text("projector_type: TransverseMercator")
    with pytest.raises(InputError, match=r"map\.projection"):
        read_map(file)
    file.with_name("map_projector_info.yaml").write_text("projector_type: LocalCartesianUTM")
    with pytest.raises(InputError, match=r"map_projector_info\.yaml.*map_origin"):
        read_map(file)

"""The town, its errands, its traffic and its judge."""

import gzip

import numpy as np
import pytest

from drivor_ros.core.geometry import to_local
from drivor_ros.errors import DrivorError
from drivor_ros.sim.car import VEHICLE
from drivor_ros.sim.lanes import aspect_of, is_a_junction
from drivor_ros.sim.town import generated_town
from drivor_ros.sim.world import World
from drivor_ros.world.gates import GateKind
from drivor_ros.world.maps.files import read_map_text
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.motion import SPEED
from drivor_ros.world.prediction import Kind
from drivor_ros.world.signals import Aspect
from support.errands import OPEN_ROAD, drive_heedlessly

QUEUE = 1  # a seed in which a car comes from behind


def test_errands_are_long_and_the_towns_have_everything():
    gates, kinds, lights = set(), set(), set()
    for seed in range(6):
        world = World(seed, 1)
        errand = world.errand
        assert errand.goal - errand.start > 195  # the rear axle cuts the lanes' corners
        assert np.linalg.norm(np.diff(errand.route, axis=0), axis=1).sum() - errand.start > 200
        assert sum(map(is_a_junction, errand.turns)) >= 2
        gates |= {gate.kind for gate, _ in world.expert.gates}
        kinds |= set(world.others.kinds)
        lights |= set(world.others.lights)
    assert gates == set(GateKind) - {GateKind.STOP_SIGN}
    assert (kinds, lights) == ({Kind.VEHICLE, Kind.PERSON}, {"", "brake", "hazard"})


def test_the_published_map_is_the_towns():
    road_map = generated_town(5).road_map
    read = read_map_text(to_geojson(road_map), "")
    assert not read.warnings
    assert len(read.crossings) == len(road_map.crossings) > 0
    for lane, original in zip(read.lanes, road_map.lanes, strict=True):
        assert (lane.id, lane.next or (), lane.turn) == (original.id, original.next, original.turn)
        assert [c.signal for c in lane.controls] == [c.signal for c in original.controls]


def test_the_judge_names_a_red_light_as_the_bumper_crosses_its_line():
    worlds = (drive_heedlessly(World(seed, 60, density=0)) for seed in range(10))
    world = next(world for world in worlds if world.failure())
    assert (world.failure().kind, world.failure().step) == ("red light", world.step)
    gate, place = min(
        (each for each in world.expert.gates if each[0].kind == GateKind.SIGNAL),
        key=lambda each: abs(each[1] - world.along),
    )
    assert world.along + VEHICLE.front - place == pytest.approx(0.25, abs=0.4)
    assert aspect_of(world.signals[gate.signal]) == Aspect.RED


def test_traffic_does_not_save_a_heedless_driver():
    worlds = (drive_heedlessly(World(seed, 60, density=3), 8.0) for seed in range(10))
    world = next(w for w in worlds if w.failure() and w.failure().kind == "collision")
    assert world.failure().other in world.others.near(world.state, 8).names


def test_traffic_waits_behind_our_car():
    world = World(QUEUE, 60, density=3)
    for _ in range(300):
        world.brake()
    assert not world.judge.touched
    behind = world.others.near(world.errand.at(world.along - 6), 3)
    assert (behind.kinds.tolist(), behind.speeds.max() < 0.1) == ([Kind.VEHICLE], True)


def test_without_a_plan_our_car_brakes_along_the_last_one():
    world = World(700_016, 20)
    for _ in range(16):  # into a short bend
        world.drive_as_expert()
    for _ in range(40):
        world.brake()
    assert world.state[SPEED] == 0
    assert abs(to_local(world.errand.at(world.along), world.state[:3])[1]) < 0.15


def test_the_teachers_run_from_holding_back_to_brisk():
    world = World(OPEN_ROAD[0], 60, density=0)
    teachers = world.expert.drivers.teachers(world.state, world.along, world.expert_stop())
    reaches = teachers.distances[:, -1]
    assert (np.diff(reaches) > 0).all()
    assert reaches[-1] > 1.25 * reaches[0]


def test_an_older_episode_cannot_go_on_in_a_newer_ones_traffic():
    older, _ = World(0, 1), World(0, 1)
    with pytest.raises(DrivorError, match="ended by a newer one"):
        older.drive_as_expert()


def test_any_sumo_network_is_a_town(drivor, tmp_path):
    file = tmp_path / "my town, à Paris.net.xml.gz"
    file.write_bytes(gzip.compress(generated_town(0).file.read_bytes()))
    for town in file, "braunschweig":
        result = drivor("sim", "drive", "--driver", "expert", "--seeds", 2, "--town", town)
        assert result.out.startswith("100% of 1 episodes succeed"), result.err


@pytest.mark.parametrize("text", ["", "a town", "<osm/>", '<net version="1.20"/>'])
def test_a_file_that_is_no_town_is_named(drivor, tmp_path, text):
    (file := tmp_path / "town.net.xml").write_text(text)
    result = drivor("sim", "drive", "--driver", "expert", "--seeds", 0, "--town", file)
    assert (result.code, f"error: {file} " in result.err) == (1, True)

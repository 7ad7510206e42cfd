"""What maps say besides their shapes: links, limits and controls."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivor_ros.errors import InputError
from drivor_ros.world.maps.files import read_map, read_map_text
from drivor_ros.world.maps.values import read_speed_limit
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.polygons import in_any
from support import ROOT
from support.town import TOWN


def example():
    """The one in the manual."""
    return json.loads((ROOT / "docs/maps.md").read_text().split("```json")[1].split("```")[0])


def test_the_manuals_example_is_read_and_survives_writing():
    road_map = read_map_text(json.dumps(example()))
    [lane] = road_map.lanes
    assert (lane.id, lane.speed_limit) == ("7", pytest.approx(30 / 3.6))
    assert [(control.kind, control.signal) for control in lane.controls] == [("signal", "north")]
    assert to_geojson(read_map_text(to_geojson(road_map))) == to_geojson(road_map)


@pytest.mark.parametrize("lanes", [7, 7.0, "7", "[7]", ["7"], " 7 "])
def test_ids_as_gis_programs_store_them(lanes):
    document = example()
    document["features"][1]["properties"]["lanes"] = lanes
    assert read_map_text(json.dumps(document)).lanes[0].controls


@pytest.mark.parametrize(
    ("feature", "change", "words"),
    [
        (0, {"speed_limit": "fast"}, "the speed limit 'fast'"),
        (0, {"speed_limt": 3}, "did you mean"),
        (0, {"next": [8]}, "no lane with a centerline has the id '8'"),
        (1, {"lanes": [8]}, "the id '8'"),
        (1, {"lanes": None}, "names no `lanes`"),
        (1, {"signal": None}, "lacks the id of its `signal`"),
        (1, {"kind": "traffic_light"}, "not signal, stop_sign, give_way"),
    ],
)
def test_a_slip_that_would_lose_a_rule_is_refused(feature, change, words):
    document = example()
    document["features"][feature]["properties"] |= change
    with pytest.raises(InputError, match=words):
        read_map_text(json.dumps(document))


@pytest.mark.parametrize("text", [36, "36", "36.0 km/h", "36kmh", "10 m/s", "22,369 MPH"])
def test_a_speed_limit_is_in_km_h_unless_it_has_a_unit(text):
    assert read_speed_limit(text) == pytest.approx(10, abs=1e-3)


def test_lanelet2_gives_limits_lane_changes_signals_and_priorities(shared):
    lanes = {lane.id: lane for lane in read_map(shared / "data/autoware/intersection.osm").lanes}
    assert lanes["1101"].speed_limit == pytest.approx(60 / 3.6)
    assert set(lanes["3501"].changes_to) == {"3500", "3502"}
    signals = {name: [c.signal for c in lanes[name].controls if c.signal] for name in lanes}
    assert (signals["1101"], signals["1102"]) == (["3010757"], ["3010759"])
    assert any("1101" in control.priority for control in lanes["3300"].controls)


@given(st.tuples(st.floats(-50, 350), st.floats(-50, 350)), st.floats(1, 80))
def test_a_cut_of_the_road_holds_the_same_points_within_its_reach(centre, reach):
    xs, ys = (centre + np.random.default_rng(0).uniform(-reach, reach, (200, 2))).T[:, None].copy()
    cut = TOWN.drivable.cut(np.array(centre), reach)
    np.testing.assert_array_equal(in_any(cut, xs, ys), in_any(TOWN.drivable, xs, ys))

"""The files around the sensors: split bags, other encodings and maps as programs save them."""

import json
from xml.etree import ElementTree

import pytest
from mcap.writer import Writer
from ruamel.yaml import YAML

from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import InputError
from drivor_ros.sim.town import generated_town
from drivor_ros.world.maps.files import read_map
from drivor_ros.world.maps.writing import to_geojson
from support import ROOT
from support.drives import save_bag
from support.faults import START

pytestmark = pytest.mark.usefixtures("quick")
GEOJSON = to_geojson(generated_town(300_002).road_map)


def test_a_later_file_of_a_split_bag_finds_its_transforms_or_says_so(drivor, events, tmp_path):
    cut = (START + 2) * SECOND
    infos = [(role, message, cut) for role, message, _ in events if role.endswith("_info")]
    halves = [e for e in events if e[2] < cut], infos + [e for e in events if e[2] >= cut]
    for number, half in enumerate(halves):
        [file] = save_bag(tmp_path / str(number), half).glob("*.mcap")
        later = file.rename(tmp_path / f"drive_{number}.mcap")

    def printed(out):
        return drivor("eval", later, "--checkpoint", "demo", "--out", tmp_path / out).out

    found = printed("found")
    assert "taken from drive_0.mcap" in found
    assert "not calibrated" not in found
    (tmp_path / "drive_0.mcap").unlink()
    assert "later file of a split recording" in " ".join(printed("said").split())


@pytest.mark.parametrize("command", ["eval", "doctor"])
def test_protobuf_and_json_are_named_with_the_converter_that_fits(drivor, tmp_path, command):
    with (tmp_path / "scene.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        for topic, encoding in ("/CAM_FRONT/image_rect_compressed", "protobuf"), ("/odom", "json"):
            schema = writer.register_schema("foxglove.Any", encoding, b"{}")
            writer.add_message(writer.register_channel(topic, encoding, schema), 1, b"{}", 1)
        writer.finish()
    config = ROOT / "config/nuscenes.yaml"
    result = drivor(command, tmp_path / "scene.mcap", "--config", config, "--out", tmp_path / "out")
    assert result.code == 1
    assert "json and protobuf" in result.out + result.err
    assert "nuscenes2bag" in result.out + result.err
    assert "nuscenes2bag" in config.read_text()


def test_a_lanelet_without_a_bound_is_skipped_by_its_id(judge, events, shared, tmp_path):
    source = shared / "data/autoware/kashiwanoha.osm"
    tree = ElementTree.parse(source)
    lanelet = tree.find("relation/tag[@v='road']/..")
    lanelet.remove(lanelet.find("member[@role='left']"))
    tree.write(tmp_path / "map.osm")
    whole, rest = (read_map(path, "utm") for path in (source, tmp_path / "map.osm"))
    assert len(rest.lanes) == len(whole.lanes) - 1
    verdict = judge(events, {"map.file": str(tmp_path / "map.osm"), "map.projection": "utm"})
    assert f"missing bound or point: lanelet {lanelet.get('id')}" in verdict.notes


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ('"kind": "drivable_area"', '"kind": null'),
        ('"kind"', '"Kind"'),
        ('"centerline"', '"centreline"'),
        ('"centerline"', '"Center_Line"'),
    ],
)
def test_geojson_is_read_as_meant(tmp_path, ours, theirs):
    text = json.dumps(json.loads(GEOJSON))
    assert ours in text
    (tmp_path / "map.json").write_text(text.replace(ours, theirs))
    assert to_geojson(read_map(tmp_path / "map.json")) == GEOJSON


def test_a_mistyped_property_is_named(tmp_path):
    (tmp_path / "map.json").write_text(GEOJSON.replace('"centerline"', '"centerlin"'))
    with pytest.raises(InputError, match="did you mean 'centerline'"):
        read_map(tmp_path / "map.json")


def test_a_road_without_traffic(drivor):
    words = "--seeds", "0:1", "--seconds", 2, "--density", 0, "--json"
    assert json.loads(drivor("sim", "drive", *words).out)["outcomes"] == {"success": 1}


def test_rviz_gets_absolute_topics():
    displays = YAML(typ="safe").load(ROOT / "config/drivor.rviz")["Visualization Manager"]
    topics = [each["Topic"]["Value"] for each in displays["Displays"] if "Topic" in each]
    assert topics == ["/drivor/markers", "/drivor/path", "/drivor/view/compressed"]

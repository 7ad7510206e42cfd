"""Damaged files are read or refused with a reason: never another exception, and never a hang.

DRIVOR_FUZZ_EXAMPLES sets how many are tried on each reader.
"""

import json
import os
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivor_ros.bags.reader import Bag, storage_files
from drivor_ros.core.camera import read_rig
from drivor_ros.core.observation import Command
from drivor_ros.errors import DrivorError
from drivor_ros.inputs.camera_info import read_info_file
from drivor_ros.navsim.split import read_split
from drivor_ros.network.checkpoint import load_checkpoint
from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.world.map_view import MapViewer
from drivor_ros.world.maps.files import read_map
from drivor_ros.world.routing import line_to_goal
from support import ROOT
from support.bag_forms import FORMS
from support.drives import drive, save_bag

EXAMPLES = int(os.environ.get("DRIVOR_FUZZ_EXAMPLES", 150))
RING = [[0, 0], [9, 0], [9, 4], [0, 4], [0, 0]]
LANE = {"kind": "lane", "intersection": False, "centerline": [[0, 2], [9, 2]]}
FEATURE = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [RING]}}
GEOJSON = {"type": "FeatureCollection", "features": [FEATURE, FEATURE | {"properties": LANE}]}
OSM = """<?xml version="1.0" encoding="UTF-8"?><osm>
<node id="1" lat="48.0" lon="11.0"/><node id="2" lat="48.0" lon="11.001"/>
<node id="3" lat="48.0001" lon="11.0"/><node id="4" lat="48.0001" lon="11.001"/>
<way id="5"><nd ref="1"/><nd ref="2"/></way><way id="6"><nd ref="3"/><nd ref="4"/></way>
<relation id="7"><member role="right" ref="5"/><member role="left" ref="6"/>
<tag k="type" v="lanelet"/></relation></osm>"""
CALIBRATION = """image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [500, 0, 320, 0, 500, 240, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 0.01, 0, 0, 0]}
projection_matrix: {rows: 3, cols: 4, data: [480, 0, 320, 0, 0, 480, 240, 0, 0, 0, 1, 0]}
"""
MANUALS_MAP = (ROOT / "docs/maps.md").read_text().split("```json")[1].split("```")[0]
CORNERS = {1: (0, 2), 2: (50, 2), 3: (0, -2), 4: (50, -2)}
OSM_WITH_CONTROLS = "".join(
    [
        "<osm>",
        *(
            f'<node id="{n}"><tag k="local_x" v="{x}"/><tag k="local_y" v="{y}"/></node>'
            for n, (x, y) in CORNERS.items()
        ),
        *(f'<way id="{a}{b}"><nd ref="{a}"/><nd ref="{b}"/></way>' for a, b in ("12", "34", "24")),
        '<relation id="5"><member role="left" ref="12"/><member role="right" ref="34"/>',
        '<member role="regulatory_element" ref="6"/><tag k="type" v="lanelet"/>',
        '<tag k="speed_limit" v="30"/><tag k="turn_direction" v="left"/></relation>',
        '<relation id="6"><member role="ref_line" ref="24"/><member role="yield" ref="5"/>',
        '<tag k="type" v="regulatory_element"/><tag k="subtype" v="right_of_way"/>',
        "</relation></osm>",
    ]
)
PROJECTION = "projector_type: LocalCartesianUTM\nmap_origin: {latitude: 49.0, longitude: 8.4}\n"
SPLIT = "defaults:\n  - scene_filter: own\ndata_split: test\n"
SCENE_FILTER = "num_history_frames: 4\nhas_route: true\nlog_names: [a, b]\ntokens: null\n"
WORDS = [
    *(b"", b"0", b"-1", b"1e999", b"9" * 400, b"NaN", b".inf", b"null", b"true", b"[]", b"{}"),
    *(b"[[]]", b'""', b'"x"', b"*a", b"&a", b"!!set", b"!!binary", b"? [a]", b"2001-13-45"),
    *(b"\0", b"\xff", b"\n", b"\t", "é".encode(), b"<<"),
]


def use_map(path):
    road_map = read_map(path, "utm")
    road_map.road(np.zeros(2), np.array([(0.0, 2, 0), (5, 2, 0)]), reach=np.inf)
    viewer = MapViewer(road_map)
    for ahead in viewer.view(np.array([1.0, 1, 0]), Command.LEFT, None).gates:
        _ = ahead.gate.approaches
    with suppress(DrivorError):
        line_to_goal(viewer.graph, np.array([1.0, 1, 0]), np.array([30.0, 1, 0]))


def use_rig(path):
    for camera in read_rig(path).values():
        camera.project(np.ones((1, 3)))


def use_projection(path):
    (beside := path.with_name("map.osm")).write_text(OSM)
    read_map(beside)


def use_scene_filter(path):
    (path.parent / "scene_filter").mkdir(exist_ok=True)
    (path.parent / "scene_filter/own.yaml").write_bytes(path.read_bytes())
    (split := path.with_name("split.yaml")).write_text(SPLIT)
    read_split(split)


def use_split(path):
    (path.parent / "scene_filter").mkdir(exist_ok=True)
    (path.parent / "scene_filter/own.yaml").write_text(SCENE_FILTER)
    read_split(path)


def use_bag(path):
    with Bag(path) as bag:
        list(bag.messages(bag.types))


TEXTS = {
    "car.yaml": ((ROOT / "config/autoware.yaml").read_bytes(), load_settings),
    "rig.json": ((ROOT / "config/sim_rig.json").read_bytes(), use_rig),
    "map.geojson": (json.dumps(GEOJSON).encode(), use_map),
    "front.yaml": (CALIBRATION.encode(), read_info_file),
    "map.osm": (OSM.encode(), use_map),
    "controls.geojson": (MANUALS_MAP.encode(), use_map),
    "controls.osm": (OSM_WITH_CONTROLS.encode(), use_map),
    "map_projector_info.yaml": (PROJECTION.encode(), use_projection),
    "navtest.yaml": (SPLIT.encode(), use_split),
    "filter.yaml": (SCENE_FILTER.encode(), use_scene_filter),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_with_other_words(name, tmp_path):
    (text, read), path = TEXTS[name], tmp_path / name
    path.write_bytes(text)
    read(path)
    words = re.findall(rb"[\w./-]+|\W", text)
    places = st.sampled_from([k for k, word in enumerate(words) if word.strip()])

    @settings(max_examples=2 * EXAMPLES)
    @given(st.dictionaries(places, st.sampled_from(WORDS), min_size=1, max_size=2))
    def check(changes):
        path.write_bytes(b"".join(changes.get(k, word) for k, word in enumerate(words)))
        with suppress(DrivorError):
            read(path)

    check()


def damage(original, path, read):
    data = original.read_bytes()
    # Headers and indices lie at the ends.
    places = st.integers(-2000, 2000) | st.integers(0, len(data) - 1)

    @settings(max_examples=EXAMPLES)
    @given(places, st.binary(min_size=1, max_size=8), st.booleans())
    def check(place, junk, cut):
        place %= len(data)
        path.write_bytes(data[:place] + junk + (b"" if cut else data[place + len(junk) :]))
        with suppress(DrivorError):
            read(path)

    check()


@pytest.mark.parametrize("form", ["mcap", "sqlite3", "ROS 1"])
def test_a_bag_with_other_bytes(form, tmp_path):
    bag = save_bag(tmp_path / "bag", [e for e in drive(frames=1) if e[0] in ("odometry", "front")])
    [file] = storage_files(bag if form == "mcap" else FORMS[form](bag, tmp_path / "copy"))
    damage(file, tmp_path / f"damaged{file.suffix}", use_bag)


def test_a_checkpoint_with_other_bytes(tiny, tmp_path):
    damage(tiny, tmp_path / "damaged", load_checkpoint)

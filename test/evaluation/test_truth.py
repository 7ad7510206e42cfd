import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.core.geometry import flatten, planar, to_local, to_parent
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.errors import InputError
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.messages.objects import detections
from drivor_ros.settings.groups import Vehicle
from drivor_ros.settings.schema import Settings
from drivor_ros.world.maps.files import read_map
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.road_map import RoadMap, lane_between
from support.drives import Motion, drive, save_bag
from support.networks import arc

MOTION = Motion(start=(300, -40, 1.0))
AUTOWARE = "autoware_perception_msgs/msg/"


def world(t):
    """A cone 22 m ahead, and an oncoming car."""
    return to_parent(np.array(MOTION.start), np.array([[22, 0, 0], [40 - 3 * (t - 100), 4, np.pi]]))


def vision(t, frame="odom", names=("a", "b")):
    poses = world(t) if frame == "odom" else to_local(flatten(MOTION.pose(t)), world(t))
    boxes = np.column_stack([poses, [(0.5, 0.5, 1), (4, 2, 1.5)]])
    return detections(bag_type, nanoseconds(t), frame, names, ["Traffic_Cone", "car"], boxes)


def autoware(t, kind):
    prefix, found = "initial_" * (kind == "Predicted"), []
    for index, pose in enumerate(basic.poses(bag_type, np.eye(4), world(t))):
        twist = bag_type("geometry_msgs/msg/Twist")(linear=basic.vector(bag_type, 3 * index))
        motion = {
            f"{prefix}pose_with_covariance": bag_type("geometry_msgs/msg/PoseWithCovariance")(
                pose=pose
            ),
            f"{prefix}twist_with_covariance": bag_type("geometry_msgs/msg/TwistWithCovariance")(
                twist=twist
            ),
        }
        size = basic.vector(bag_type, *[(0.5, 0.5), (4, 2)][index])
        found.append(
            bag_type(f"{AUTOWARE}{kind}Object")(
                object_id=bag_type("unique_identifier_msgs/msg/UUID")(uuid=[index + 1] * 16),
                classification=[bag_type(f"{AUTOWARE}ObjectClassification")(label=index)],
                kinematics=bag_type(f"{AUTOWARE}{kind}ObjectKinematics")(**motion),
                shape=bag_type(f"{AUTOWARE}Shape")(type=1 - index, dimensions=size),
            )
        )
    return bag_type(f"{AUTOWARE}{kind}Objects")(
        header=basic.header(bag_type, nanoseconds(t), "odom"), objects=found
    )


def scenes(tmp_path, make, extra=(), changes=None, rate=10):
    objects = [
        ("objects", make(t), nanoseconds(t + 0.03)) for t in 100 + np.arange(6 * rate) / rate
    ]
    events = sorted([*extra, *drive(MOTION, frames=60), *objects], key=lambda event: event[2])
    with Bag(save_bag(tmp_path / "bag", events)) as bag:
        recording = Recording(bag, Settings().updated(changes or {}), CheckpointInfo())
        frames = [frame for step in recording.steps(Window()) for frame in step.completed]
    return [frame.scene for frame in frames], frames[0].job.warnings


@pytest.mark.parametrize(
    ("make", "rate"),
    [
        (vision, 10),
        (vision, 2),
        (lambda t: vision(t, "base_link"), 10),
        (lambda t: vision(t, names=("", "")), 10),
        (lambda t: autoware(t, "Tracked"), 10),
        (lambda t: autoware(t, "Predicted"), 10),
    ],
)
def test_every_source_gives_the_same_objects(tmp_path, make, rate):
    found, _ = scenes(tmp_path, make, rate=rate)
    objects = found[2].objects
    order = objects.sizes[:, 0].argsort()
    expected = np.stack([world(100.2 + step / 10)[:, :2] for step in range(51)], axis=1)
    np.testing.assert_allclose(objects.poses[order, :, :2], expected, atol=1e-6)
    assert objects.static[order].tolist() == objects.stopped[order].tolist() == [True, False]
    assert score(np.array([arc(5)]), found[2], Vehicle(), 0).sub_scores[0, 0] == 0.5
    assert found[-10].objects is None  # the bag ends too soon to tell


def two_way_road(origin=(0, 0, 0)):
    def edge(y):
        return to_parent(np.array(origin, float), np.array([[-20, y, 0], [80, y, 0.0]]))[:, :2]

    return RoadMap(
        [], [lane_between(edge(2), edge(-2)), lane_between(edge(2)[::-1], edge(6)[::-1])]
    )


def test_a_map_in_another_frame_is_linked_by_tf_or_left_out(tmp_path):
    odom_in_map = np.array([1000.0, 2000, -2])
    (tmp_path / "map.json").write_text(
        to_geojson(two_way_road(to_parent(odom_in_map, np.array(MOTION.start))))
    )
    changes = {"map.file": str(tmp_path / "map.json")}
    link = (
        "tf_static",
        sensors.transforms(bag_type, 0, "map", {"odom": planar(*odom_in_map)}),
        nanoseconds(99),
    )
    found, _ = scenes(tmp_path / "linked", vision, [link], changes)
    into_the_other_lane, off_the_road = arc(5, 0, 0.012), arc(5, 0, -0.02)
    scores = score(np.array([arc(5), into_the_other_lane, off_the_road]), found[0], Vehicle(), 0)
    assert scores.sub_scores[:, 1].tolist() == [1, 1, 0]
    assert scores.sub_scores[:2, 2].tolist() == [1, 0.5]
    assert scores.sub_scores[0, 0] == 0.5
    found, warnings = scenes(tmp_path / "unlinked", vision, [], changes)
    assert found[0].road is None
    assert "no transform links the map's frame map to odom" in str(warnings[-1])


def osm(local):
    corners = {1: (0, 2), 2: (50, 2), 3: (0, -2), 4: (50, -2), 5: (0, 6), 6: (50, 6)}
    text = "<?xml version='1.0'?><osm>"
    for key, (x, y) in corners.items():
        tags = f'<tag k="local_x" v="{x}"/><tag k="local_y" v="{y}"/>' * local
        text += f'<node id="{key}" lat="{48 + y / 111_200}" lon="{9 + x / 74_620}">{tags}</node>'
    for key, (first, second) in {11: (1, 2), 12: (4, 3), 13: (5, 6)}.items():
        text += f'<way id="{key}"><nd ref="{first}"/><nd ref="{second}"/></way>'
    for right, subtype in (12, "road"), (13, "road"), (13, "crosswalk"):
        text += (
            f'<relation><member role="left" ref="11"/><member role="right" ref="{right}"/>'
            f'<tag k="type" v="lanelet"/><tag k="subtype" v="{subtype}"/></relation>'
        )
    return text + "</osm>"


@pytest.mark.parametrize("projection", ["", "48 9"])
def test_lanelets_get_their_direction_however_their_boundaries_are_stored(tmp_path, projection):
    (tmp_path / "map.osm").write_text(osm(local=not projection))
    lines = [lane.centre_line for lane in read_map(tmp_path / "map.osm", projection).lanes]
    np.testing.assert_allclose(lines, [[(0, 0), (50, 0)], [(50, 4), (0, 4)]], atol=0.1)


GEOJSON = to_geojson(two_way_road())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_geojson_as_people_save_it(tmp_path, encoding):
    text = json.dumps(json.loads(GEOJSON), indent=1).replace("\n", "\r\n").replace(".0", "")
    (tmp_path / "é.geojson").write_bytes(text.encode(encoding))
    assert to_geojson(read_map(tmp_path / "é.geojson")) == GEOJSON


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.osm", osm(local=False), "map.projection"),
        ("a.osm", "<osm>", "cannot read"),
        ("a.json", GEOJSON.replace('"lane"', '"building"'), "'building'"),
        ("a.json", GEOJSON.replace("80.0", "NaN"), "finite"),
        ("a.json", '{"type": "FeatureCollection", "features": []}', "no drivable area"),
        (
            "a.json",
            to_geojson(RoadMap([[np.array([[9, 48], [9.1, 48], [9, 48.1]])]], [])),
            "map.projection",
        ),
    ],
)
def test_bad_maps_name_the_cause(tmp_path, name, text, reason):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=reason):
        read_map(tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["a.json", "a.osm"]), st.integers(0, 900), st.integers(0, 30))
def test_any_damaged_map_is_read_or_refused(tmp_path, name, place, length):
    text = GEOJSON if name == "a.json" else osm(local=True)
    (tmp_path / name).write_text(text[:place] + text[place + length :])
    with suppress(InputError):
        assert read_map(tmp_path / name).road(np.zeros(2), np.zeros((2, 3))).drivable.edges.size

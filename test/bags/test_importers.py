import json
import os
import pickle
import shutil

import numpy as np
import PIL.Image
import pytest
from scipy.spatial.transform import Rotation

from drivor_ros.bags.reader import Bag
from drivor_ros.core.camera import NUPLAN_RIG
from drivor_ros.core.geometry import flatten, to_local
from drivor_ros.core.observation import CAMERAS
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.settings.schema import Settings
from support import ROOT
from support.drives import IMAGES, Motion

MOTION = Motion(6, 0.1, start=(664_000, 3_997_000, 3.0))


@pytest.mark.slow
def test_argoverse_logs_import_and_their_drivers_score_well(drivor, shared, tmp_path):
    assert (
        "Wrote 4 of 4" in drivor("import", shared / "data/av2_logs", "--out", tmp_path / "bags").out
    )
    config = ROOT / "config/argoverse.yaml"
    result = drivor(
        "eval", tmp_path / "bags", "--out", tmp_path / "out", "--rate", 2, "--config", config
    )
    assert result.code == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["not_planned"] == {"No images": summary["frames"]}
    assert summary["frames_with"]["pdms"] > 80
    assert summary["planner"] == {"ade": None, "fde": None}
    assert summary["driver"]["ade"] == summary["driver"]["fde"] == 0
    assert summary["driver"]["pdms"] > 0.9 > summary["constant_velocity"]["pdms"]


def test_argoverse_images_come_with_their_rig(drivor, shared, tmp_path):
    [source] = (folder.parent for folder in shared.glob("data/av2_logs/*/calibration"))
    log = shutil.copytree(source, tmp_path / "log", copy_function=shutil.copyfile)
    log.chmod(0o755)
    drivor("import", log, "--out", tmp_path / "blind")
    with Bag(tmp_path / "blind/log") as bag:
        stamp = bag.start + 10**9
    for name in ("front_center", "rear_left", "front_left", "front_right"):
        (folder := log / f"sensors/cameras/ring_{name}").mkdir(parents=True)
        PIL.Image.fromarray(IMAGES["front"]).save(folder / f"{stamp}.jpg")
    drivor("import", log, "--out", tmp_path / "bags")
    [frame] = frames(tmp_path / "bags/log")
    axes = [np.array(frame.job.capture.calibrations[name].rotation)[:2, 2] for name in CAMERAS]
    np.testing.assert_allclose(
        [np.degrees(np.arctan2(y, x)) for x, y in axes], [0, 153, 45, -45], atol=2
    )


def frames(path):
    with Bag(path) as bag:
        recording = Recording(bag, Settings(), CheckpointInfo())
        return [frame for step in recording.steps(Window()) for frame in step.completed]


def navsim_frame(step, blobs):
    pose, cameras = MOTION.pose(100 + step / 2), {}
    for name, key in zip(CAMERAS, ("CAM_F0", "CAM_B0", "CAM_L0", "CAM_R0"), strict=True):
        (blobs / "log" / key).mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(IMAGES[name]).save(blobs / f"log/{key}/{step}.jpg")
        camera = NUPLAN_RIG[name]
        cameras[key] = {
            "data_path": f"log/{key}/{step}.jpg",
            "sensor2lidar_rotation": np.array(camera.rotation),
            "sensor2lidar_translation": np.array(camera.position),
            "cam_intrinsic": camera.lens.resized((160, 90)).intrinsics,
            "distortion": np.array(camera.lens.distortion),
        }
    x, y, heading = to_local(flatten(pose), np.array([663_950, 3_997_000, 1.0]))
    return {
        "timestamp": 1_620_000_000_000_000 + 500_000 * step,
        "ego2global_translation": pose[:3, 3],
        "ego2global_rotation": np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1),
        "ego_dynamic_state": [np.float64(6), 0.0, 0.25, 0.6],
        "driving_command": np.array([1, 0, 0, 0]),
        "cams": cameras,
        "anns": {
            "gt_boxes": np.array([[x, y, 0.5, 4, 2, 1.5, heading]]),
            "gt_names": np.array(["vehicle"]),
            "track_tokens": ["abc"],
        },
    }


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_navsim_log_keeps_its_states_and_runs_no_code(drivor, tmp_path, protocol):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    log = [navsim_frame(step, tmp_path / "sensor_blobs/mini") for step in range(14)]
    log[0]["extra"] = MakesAFolder()
    (logs := tmp_path / "navsim_logs/mini").mkdir(parents=True)
    (logs / "2021.05.12.pkl").write_bytes(pickle.dumps(log, protocol))
    (logs / "broken.pkl").write_bytes(pickle.dumps(log)[:500])
    result = drivor("import", logs, "--out", tmp_path / "bags")
    assert (result.code, "Wrote 1 of 2" in result.out) == (1, True)
    assert not (tmp_path / "ran").exists()
    found = frames(tmp_path / "bags/2021.05.12")
    assert [frame.job.problem for frame in found] == [None] * 14
    frame = found[2]
    assert (frame.job.capture.command, frame.job.capture.ego.acceleration) == ("left", (0.25, 0.6))
    assert frame.job.capture.ego.velocity == pytest.approx((6, 0))
    np.testing.assert_allclose(frame.job.capture.ego.pose, MOTION.pose(101), atol=1e-6)
    np.testing.assert_allclose(
        frame.scene.objects.poses[0], [(663_950, 3_997_000, 1)] * 51, atol=1e-6
    )
    assert frame.scene.objects.sizes.tolist() == [[4, 2]]
    np.testing.assert_allclose(
        frame.job.capture.calibrations["left"].rotation, NUPLAN_RIG["left"].rotation, atol=1e-4
    )

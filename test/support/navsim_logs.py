"""Made-up data in the layout of NAVSIM's: logs, synthetic scenes and splits."""

import pickle
from pathlib import Path

import numpy as np
import PIL.Image
from ruamel.yaml import YAML

KEYS = ("CAM_F0", "CAM_L0", "CAM_L1", "CAM_L2", "CAM_R0", "CAM_R1", "CAM_R2", "CAM_B0")
UNROUTED = 5  # this frame of each log has no route


def cameras(blobs, token, random):
    found = {}
    for key in KEYS:
        (file := blobs / token / f"{key}.jpg").parent.mkdir(parents=True, exist_ok=True)
        coarse = PIL.Image.fromarray(random.integers(0, 255, (3, 4, 3), np.uint8))
        coarse.resize((96, 54)).save(file)
        found[key] = {
            "data_path": f"{token}/{key}.jpg",
            "sensor2lidar_rotation": np.eye(3),
            "sensor2lidar_translation": np.zeros(3),
            "cam_intrinsic": np.eye(3),
            "distortion": np.zeros(5),
        }
    return found


def log_frame(log, step, blobs, random):
    return {
        "token": f"{log}{step:02}",
        "log_name": log,
        "roadblock_ids": [] if step == UNROUTED else ["1"],
        "ego2global_translation": np.array([2.5 * step, 0, 0]),
        "ego2global_rotation": np.array([1.0, 0, 0, 0]),
        "ego_dynamic_state": list(random.normal((5, 0, 0, 0), 0.3)),
        "driving_command": np.eye(4, dtype=int)[step % 4],
        "cams": cameras(blobs, f"{log}{step:02}", random),
        "lidar_path": None,
    }


def synthetic_scene(token, log, original, blobs, random):
    def frame(step):
        seen = cameras(blobs, f"{token}{step}", random)
        motion = random.normal((5, 0, 0, 0), 0.3).astype(np.float32)
        ego = {"ego_velocity": motion[:2], "ego_acceleration": motion[2:]}
        lists = dict.fromkeys(
            ("boxes", "names", "velocity_3d", "instance_tokens", "track_tokens"), ()
        )
        return {
            "token": f"{token}{step}",
            "timestamp": step,
            "roadblock_ids": ["1"],
            "traffic_lights": [],
            "annotations": lists,
            "ego_status": ego | {"ego_pose": np.zeros(3), "driving_command": np.eye(4)[step % 3]},
            "lidar_path": None,
            "camera_dict": {
                key.lower(): each | {"data_path": Path(each["data_path"])}
                for key, each in seen.items()
            },
        }

    facts = {
        "log_name": log,
        "scene_token": token,
        "initial_token": token,
        "map_name": "sg-one-north",
    }
    facts |= {"num_history_frames": 2, "num_future_frames": 1}
    return {
        "scene_metadata": facts | {"corresponding_original_scene": original},
        "frames": [frame(step) for step in range(3)],
        "extended_traffic_light_data": None,
        "extended_detections_tracks": None,
    }


def write_data(root):
    """The logs `a` and `b` of 12 frames, and scenes for the split `hard`."""
    random = np.random.default_rng(0)
    (logs := root / "navsim_logs/test").mkdir(parents=True)
    for log in "ab":
        frames = [log_frame(log, step, root / "sensor_blobs/test", random) for step in range(12)]
        (logs / f"{log}.pkl").write_bytes(pickle.dumps(frames, 4))
    (scenes := root / "hard/synthetic_scene_pickles").mkdir(parents=True)
    for token, original in {
        "s1": "a07",
        "s2": "a07",
        "s3": "a09",
        "s4": "b07",
        "s5": "a08",
    }.items():
        scene = synthetic_scene(token, original[0], original, root / "hard/sensor_blobs", random)
        (scenes / f"{token}.pkl").write_bytes(pickle.dumps(scene, pickle.HIGHEST_PROTOCOL))
    return root


def write_split(folder, name, **scene_filter):
    (folder / "scene_filter").mkdir(parents=True, exist_ok=True)
    shape = {"num_history_frames": 4, "num_future_frames": 4, "frame_interval": 1}
    YAML().dump(shape | scene_filter, folder / f"scene_filter/{name}.yaml")
    YAML().dump(
        {"defaults": [{"scene_filter": name}], "data_split": "test"}, folder / f"{name}.yaml"
    )
    return folder / f"{name}.yaml"


# Each with the tokens that the devkit's own loader picks.
FILTERS = {
    "all of a log": ({"log_names": ["b"]}, "b03 b04 b06 b07"),
    "without a route": ({"log_names": ["b"], "has_route": False}, "b03 b04 b05 b06 b07"),
    "side by side": ({"frame_interval": None, "num_future_frames": 1}, "a03 a08 b03 b08"),
    "by token": ({"tokens": ["a03", "a05", "a09", "b07"]}, "a03 b07"),
    "the first few": ({"log_names": ["a"], "max_scenes": 2}, "a03 a04"),
    "two stages": (
        {
            "log_names": ["a"],
            "tokens": ["a03", "a04"],
            "include_synthetic_scenes": True,
            "reactive_synthetic_initial_tokens": ["s1", "s3", "s4", "s5"],
        },
        "a03 a04 s1 s5",
    ),
}

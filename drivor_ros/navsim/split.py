"""A NAVSIM split: which of the logs' frames, and which synthetic scenes, are to be planned on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from tqdm import tqdm

from drivor_ros.bags.importers.navsim_files import CAMERA_KEYS, image_under, load_pickle
from drivor_ros.core.observation import Command
from drivor_ros.errors import MALFORMED, InputError, describe_fault, first_line

_MAX_SIZE = 20_000_000  # [bytes] navtrain's filter has 2.4 MB


class SceneFilter(BaseModel):
    """The devkit's names and defaults."""

    num_history_frames: int = Field(4, ge=1)
    num_future_frames: int = Field(10, ge=0)
    frame_interval: int | None = Field(None, ge=1)
    has_route: bool = True
    max_scenes: int | None = None
    log_names: set[str] | None = None
    tokens: set[str] | None = None
    include_synthetic_scenes: bool = False
    synthetic_scene_tokens: set[str] | None = None
    reactive_synthetic_initial_tokens: set[str] | None = None


class Split(NamedTuple):
    name: str
    data_split: str  # the folder of its logs, such as `test`
    filter: SceneFilter


class Folders(NamedTuple):
    logs: Path
    sensors: Path
    synthetic: Path  # holds `synthetic_scene_pickles` and `sensor_blobs`


class Question(NamedTuple):
    """What an agent is given of one frame."""

    token: str
    stage: int  # 1, or 2 for a synthetic scene
    images: dict[str, Path]
    motion: list[float]  # velocity and acceleration, along x and y
    command: Command


def read_split(file: Path) -> Split:
    """`file` is one of the devkit's `config/common/train_test_split`."""
    try:
        split = _read_yaml(file)
        [name] = (each["scene_filter"] for each in split["defaults"] if "scene_filter" in each)
        scene_filter = _read_yaml(file.parent / "scene_filter" / f"{name}.yaml")
        return Split(file.stem, str(split["data_split"]), SceneFilter.model_validate(scene_filter))
    except ValidationError as error:
        raise InputError(f"the scene filter of {file}: {describe_fault(error)}") from None
    except (OSError, YAMLError, *MALFORMED) as error:
        raise InputError(
            f"{file} is no split: give a file of NAVSIM's config/common/train_test_split, "
            f"such as navtest.yaml ({first_line(error)})"
        ) from None


def questions_of(wanted: SceneFilter, folders: Folders) -> list[Question]:
    """Those that the devkit's submission script would ask, of both stages."""
    first_stage, last_tokens = {}, set()
    for question, last_token in _from_logs(wanted, folders):
        first_stage[question.token] = question
        last_tokens.add(last_token)
        if wanted.max_scenes is not None and len(first_stage) >= wanted.max_scenes:
            break
    if not wanted.include_synthetic_scenes:
        return list(first_stage.values())
    return [*first_stage.values(), *_from_synthetic_scenes(wanted, folders.synthetic, last_tokens)]


def _from_logs(wanted: SceneFilter, folders: Folders) -> Iterator[tuple[Question, str]]:
    """Each with the token of its scene's last frame."""
    length = wanted.num_history_frames + wanted.num_future_frames
    logs = [log for log in _pickles_in(folders.logs) if _is_among(log.stem, wanted.log_names)]
    for log in tqdm(logs, "reading logs", disable=None):
        with _naming(log):
            frames = load_pickle(log)
            for start in range(0, len(frames) - length + 1, wanted.frame_interval or length):
                frame = frames[start + wanted.num_history_frames - 1]
                is_routed = len(frame["roadblock_ids"]) > 0 or not wanted.has_route
                if is_routed and _is_among(frame["token"], wanted.tokens):
                    images = _images(frame["cams"], folders.sensors)
                    motion = np.asarray(frame["ego_dynamic_state"], np.float32).tolist()
                    command = _command(frame["driving_command"])
                    question = Question(str(frame["token"]), 1, images, motion, command)
                    yield question, frames[start + length - 1]["token"]


def _from_synthetic_scenes(
    wanted: SceneFilter, folder: Path, last_tokens: set[str]
) -> Iterator[Question]:
    for file in tqdm(
        _pickles_in(folder / "synthetic_scene_pickles"), "reading scenes", disable=None
    ):
        with _naming(file):
            scene = load_pickle(file)
            facts = scene["scene_metadata"]
            token = str(facts["initial_token"])
            if wanted.synthetic_scene_tokens is None:
                is_wanted = facts["corresponding_original_scene"] in last_tokens
            else:
                is_wanted = token in wanted.synthetic_scene_tokens
            is_wanted &= _is_among(facts["log_name"], wanted.log_names)
            if is_wanted and _is_among(token, wanted.reactive_synthetic_initial_tokens):
                frame = scene["frames"][facts["num_history_frames"] - 1]
                ego, images = (
                    frame["ego_status"],
                    _images(frame["camera_dict"], folder / "sensor_blobs"),
                )
                motion = np.append(ego["ego_velocity"], ego["ego_acceleration"]).tolist()
                yield Question(token, 2, images, motion, _command(ego["driving_command"]))


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged pickle can raise anything
        reason = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"cannot read {file}: {reason}") from error


def _images(cameras: dict[str, Any], folder: Path) -> dict[str, Path]:
    by_key = {key.upper(): camera for key, camera in cameras.items()}
    return {
        name: image_under(folder, by_key[key]["data_path"]) for name, key in CAMERA_KEYS.items()
    }


def _command(one_hot: Any) -> Command:
    if sorted(np.ravel(one_hot).tolist()) != [0, 0, 0, 1]:
        raise InputError(f"{np.ravel(one_hot)} is no driving command")
    return list(Command)[int(np.argmax(one_hot))]


def _is_among(name: str, names: set[str] | None) -> bool:
    return names is None or name in names


def _pickles_in(folder: Path) -> list[Path]:
    if not (files := sorted(folder.glob("[!.]*.pkl"))):
        raise InputError(f"{folder} holds no .pkl file; see --data, --logs and --synthetic")
    return files


def _read_yaml(file: Path) -> Any:
    if file.stat().st_size > _MAX_SIZE:
        raise ValueError(f"it has over {_MAX_SIZE // 10**6} MB")
    return YAML(typ="safe").load(file.read_bytes())

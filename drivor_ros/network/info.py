"""What callers need to know of a checkpoint. Reading it takes neither torch nor a download."""

import json
from pathlib import Path
from typing import Any, Self

import safetensors
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from drivor_ros.core.camera import NUPLAN_RIG, Camera
from drivor_ros.core.files import sha256_of
from drivor_ros.core.problems import Cause, Problem
from drivor_ros.errors import CheckpointError, SettingsError, describe_fault, first_line
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.catalogue import RELEASES, locate
from drivor_ros.settings.schema import CHECKPOINT_SETTINGS, Settings, is_among

FORMAT_VERSION = 2
_METADATA_KEY = "drivor_ros"
_ZIP_SIGNATURE = b"PK\x03\x04"
# Version 1 had no place for these, so its one file that needs them is known by its hash.
_VERSION_1_DEMO = "6f1d0658d745121e1eec6084c40348d955346cc7b6c3d9511eacf28130ea74ff"
_VERSION_1_DEMO_FIELDS = {"defaults": {"steadiness": 4.0}, "simulator_only": True}


class CheckpointInfo(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    architecture: Architecture = Architecture()
    rig: dict[str, Camera] = NUPLAN_RIG  # the training cameras, in the network's order
    defaults: dict[str, Any] = {}  # settings, by dotted name
    simulator_only: bool = False

    @field_validator("defaults")
    @classmethod
    def _check_defaults(cls, defaults: dict[str, Any]) -> dict[str, Any]:
        if others := [name for name in defaults if not is_among(name, CHECKPOINT_SETTINGS)]:
            raise ValueError(f"only {', '.join(CHECKPOINT_SETTINGS)} can be set, not {others[0]}")
        try:
            checked = Settings().updated(defaults).flat()
        except SettingsError as error:
            raise ValueError(str(error)) from None
        # A style beside a weight stays as given: it supplies the other five.
        return {name: v if name == "style" else checked[name] for name, v in defaults.items()}

    @field_validator("rig")
    @classmethod
    def _order_rig(cls, rig: dict[str, Camera], known: ValidationInfo) -> dict[str, Camera]:
        if "architecture" not in known.data:  # it has been refused
            return rig
        cameras = known.data["architecture"].cameras
        if missing := set(cameras) - set(rig):
            raise ValueError(f"it lacks {sorted(missing)}")
        return {name: rig[name] for name in cameras}

    @property
    def cameras(self) -> tuple[str, ...]:
        return self.architecture.cameras

    @property
    def image_size(self) -> tuple[int, int]:
        return self.architecture.image_size

    @property
    def warnings(self) -> list[Problem]:
        if self.simulator_only:
            return [Problem(Cause.SIMULATOR_ONLY, "this checkpoint was made for the simulator")]
        return []

    def changed(self, **fields: Any) -> Self:
        """A checked copy."""
        return self.model_validate(dict(self) | fields)

    def to_metadata(self) -> dict[str, str]:
        """For a safetensors file."""
        fields = {"format_version": FORMAT_VERSION, **self.model_dump(mode="json")}
        return {_METADATA_KEY: json.dumps(fields)}


def read_info(checkpoint: str | Path) -> CheckpointInfo:
    """Of a path or a published name."""
    if release := RELEASES.get(str(checkpoint)):
        return CheckpointInfo(defaults=dict(release.defaults))
    path = locate(checkpoint)
    try:
        return _published_info(path) if is_published_format(path) else _stored_info(path)
    except ValidationError as error:
        raise CheckpointError(f"cannot load {path}: {describe_fault(error)}") from error
    except Exception as error:  # damaged metadata can raise anything
        raise CheckpointError(f"cannot load {path}: {first_line(error)}") from error


def is_published_format(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE


def _published_info(path: Path) -> CheckpointInfo:
    """The authors' files hold none of this, so a copy of a release is known by its hash."""
    releases = {release.sha256: release for release in RELEASES.values()}
    release = releases.get(sha256_of(path))
    return CheckpointInfo(defaults=dict(release.defaults) if release else {})


def _stored_info(path: Path) -> CheckpointInfo:
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            text = (stored.metadata() or {}).get(_METADATA_KEY)
    except safetensors.SafetensorError as error:
        raise CheckpointError(f"it is no whole Lightning or safetensors file ({error})") from error
    if text is None:
        raise CheckpointError("it is a safetensors file without drivor_ros's metadata")
    fields = json.loads(text)
    version = fields.pop("format_version", None)
    if version not in (1, FORMAT_VERSION):
        raise CheckpointError(
            f"its format is version {version} and this release reads up to {FORMAT_VERSION}; "
            "upgrade drivor_ros"
        )
    if missing := {"architecture", "rig"} - fields.keys():
        raise CheckpointError(f"its metadata lacks {' and '.join(sorted(missing))}")
    if version == 1 and sha256_of(path) == _VERSION_1_DEMO:
        fields |= _VERSION_1_DEMO_FIELDS
    return CheckpointInfo.model_validate(fields)

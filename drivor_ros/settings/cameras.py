"""Each camera's settings, and the topics that follow from them."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import field_validator

from drivor_ros.settings.section import Section, setting

TRANSPORTS = ("compressed", "ffmpeg", "foxglove")  # image_transport adds these to a topic


class CameraSettings(Section):
    topic: str = setting(
        "", "Images or video; `TOPIC/compressed`, `/ffmpeg` and `/foxglove` are found too"
    )
    info_topic: str = setting("", "`CameraInfo`; empty means `camera_info` beside the image topic")
    info_file: str = setting("", "A YAML file from `camera_calibration`, in place of that topic")
    rpy_degrees: str = setting(
        "",
        "Mounting as 'ROLL PITCH YAW' or as a list, in place of TF. '0 0 0' looks ahead; "
        "positive pitch looks down, positive yaw to the left",
        "deg",
    )
    lens: Literal["auto", "raw", "rectified"] = setting(
        "auto", "Whether distortion is already removed; `auto` looks for `rect` in the topic's name"
    )
    bits: int = setting(16, "Bits in use in a 16-bit encoding", bounds=(9, 16))
    time_offset: float = setting(0.0, "Added to its stamps", "s", (-1e10, 1e10))

    @field_validator("rpy_degrees", mode="before")
    @classmethod
    def _read_angles(cls, given: Any) -> str:
        """'0 8 0', '0, 8, 0' or [0, 8, 0]. In '0 1,5 55' the comma is neither, so it is refused."""
        if isinstance(given, Sequence) and not isinstance(given, str):
            words = [str(number) for number in given]
        else:
            text = str(given).strip(" []")
            words = text.split(",") if text.count(",") == 2 else text.split()
        try:
            is_valid = len(words) in (0, 3) and all(math.isfinite(float(word)) for word in words)
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError("give three numbers, such as '0 1.5 55' or [0, 1.5, 55]")
        return " ".join(word.strip() for word in words)

    @property
    def calibration_topic(self) -> str:
        parent, slash, _ = self.base_topic.rpartition("/")
        return self.info_topic or f"{parent}{slash}camera_info"

    @property
    def rectified(self) -> bool:
        leaf = self.base_topic.rpartition("/")[2]
        return "rect" in leaf.split("_") if self.lens == "auto" else self.lens == "rectified"

    @property
    def base_topic(self) -> str:
        base, _, last = self.topic.rpartition("/")
        return base if base and last in TRANSPORTS else self.topic


class Cameras(Section):
    front: CameraSettings = CameraSettings(topic="camera/front/image")
    back: CameraSettings = CameraSettings(topic="camera/back/image")
    left: CameraSettings = CameraSettings(topic="camera/left/image")
    right: CameraSettings = CameraSettings(topic="camera/right/image")

    def __getitem__(self, name: str) -> CameraSettings:
        camera: CameraSettings = getattr(self, name)
        return camera

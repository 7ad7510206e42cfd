"""One camera's messages, on their way to the synchroniser."""

import re
from typing import Any

from drivor_ros.core.problems import Cause, Problem, Refusal
from drivor_ros.core.stamps import SECOND, frame_of, nanoseconds, stamp_of
from drivor_ros.errors import InputError
from drivor_ros.inputs.camera_info import read_info_file
from drivor_ros.inputs.video.bitstream import codec_named
from drivor_ros.inputs.video.stream import VideoFrame, VideoStream
from drivor_ros.settings.schema import Settings

_TURNS_WITHIN = 3 * SECOND  # a frame that comes back later is a driver that was replaced
_HOLD = 3 * SECOND // 2


class CameraFeed:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self._offset = nanoseconds(settings.cameras[name].time_offset)
        file = settings.files().get(f"cameras.{name}.info_file")
        self.info: Any | None = read_info_file(file) if file else None
        self._video: VideoStream | None = None
        self._frame: str | None = None
        self._former: tuple[int, str | None] = 0, None  # when the one before ended, and its name
        self._turn: tuple[int, str] | None = None  # when a frame last came back, and the detail

    def stamp(self, message: Any) -> int:
        return stamp_of(message) + self._offset

    def add(self, message: Any) -> Any | None:
        """What to decode, if the message holds a picture. Raises a `Refusal`."""
        stamp, frame = self.stamp(message), frame_of(message)
        if self._frame is None:
            self._frame = frame
        elif frame != self._frame:
            ended, former = self._former
            if frame == former and abs(stamp - ended) < _TURNS_WITHIN:
                self._turn = (
                    stamp,
                    f"{self._name} has the frames {frame} and {self._frame} by turns",
                )
            self._former, self._frame = (stamp, self._frame), frame
        try:
            codec = _codec_of(message)
            return self._add_packet(codec, message, stamp) if codec else message
        except InputError as error:
            raise Refusal(Cause.BAD_IMAGE, f"{self._name}: {error}") from error

    def alternation(self, stamp: int) -> Problem | None:
        """Two cameras on this topic, as their frames show."""
        if self._turn is None or abs(stamp - self._turn[0]) > _HOLD:
            return None
        return Problem(Cause.ALTERNATING_CAMERAS, self._turn[1])

    def _add_packet(self, codec: str, message: Any, stamp: int) -> VideoFrame | None:
        if self._video is None or self._video.codec != codec:
            self._video = VideoStream(codec)
        return self._video.add(bytes(message.data), stamp, frame_of(message))


def _codec_of(message: Any) -> str | None:
    """None for a still image."""
    if hasattr(message, "step"):
        return None
    description = getattr(message, "format", "") or getattr(message, "encoding", "")
    codec = codec_named(description)
    is_video = hasattr(message, "pts") or hasattr(message, "timestamp")
    if is_video and codec is None:
        raise InputError(f"its codec, '{description:.40}', is neither H.264 nor H.265")
    # ffmpeg_image_transport lists the encoding that it was given, and the one that it encoded.
    if codec and re.search(r";bayer\w+;bayer", description):
        raise InputError("it encodes the Bayer pattern itself; have the driver publish bgr8")
    return codec

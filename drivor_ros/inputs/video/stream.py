"""One camera's video. Every packet is kept, and decoded only when a later picture is wanted."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from drivor_ros.core.arrays import Image
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import InputError, first_line
from drivor_ros.inputs.images import MAX_PIXELS
from drivor_ros.inputs.video.bitstream import Bitstream, Packet

if TYPE_CHECKING:
    import av

_MAX_WAITING = 1000  # packets: over half a minute
# H.264 counts pictures modulo 16 or more, so a loss of that many could go unnoticed.
_LONG_GAP_PERIODS, _LEAST_LONG_GAP = 12, SECOND // 4


class VideoInterruptedError(InputError):
    """The picture cannot be trusted until the next keyframe."""


class _Numbered(NamedTuple):
    number: int
    packet: Packet


@dataclass(frozen=True)
class VideoFrame:
    """Stands in for an image message."""

    stream: "VideoStream"
    number: int
    frame_id: str

    def decode(self) -> Image:
        return self.stream.picture(self.number)


class VideoStream:
    """One thread may `add` while another asks for a `picture`."""

    def __init__(self, codec: str) -> None:
        self.codec = codec
        self._bitstream = Bitstream(codec)
        self._waiting: deque[_Numbered] = deque(maxlen=_MAX_WAITING)
        self._lock = threading.Lock()
        self._count = 0
        self._stamp: int | None = None  # [ns] of the latest packet
        self._period = SECOND  # [ns] before that one
        self._decoder: av.VideoCodecContext | None = None  # None until the next keyframe
        self._fault = "it has had no keyframe yet"
        self._decoded = 0  # the number of the latest packet that the decoder has passed
        self._latest: av.VideoFrame | None = None  # that packet's picture

    def add(self, data: bytes, stamp: int, frame_id: str) -> VideoFrame | None:
        """None for a message without a picture. Raises an `InputError` for an unreadable one."""
        if stamp == self._stamp and self._waiting and data == self._waiting[-1].packet.data:
            return VideoFrame(self, self._count, frame_id)  # delivered twice
        if (packet := self._bitstream.read(data)) is None:
            return None
        if self._stamp is not None and (gap := abs(stamp - self._stamp)):
            if gap > max(_LONG_GAP_PERIODS * self._period, _LEAST_LONG_GAP):
                packet = packet._replace(follows=False)
            self._period = gap
        self._stamp, self._count = stamp, self._count + 1
        with self._lock:
            self._waiting.append(_Numbered(self._count, packet))
        return VideoFrame(self, self._count, frame_id)

    def picture(self, number: int) -> Image:
        """Numbers must not decrease. Raises an `InputError`."""
        with self._lock:
            count = sum(each.number <= number for each in self._waiting)
            due = [self._waiting.popleft() for _ in range(count)]
        keyframes = [index for index, each in enumerate(due) if each.packet.is_keyframe]
        for each in due[max(keyframes, default=0) :]:
            self._decode(each)
        if self._decoder is None or self._latest is None or self._decoded != number:
            raise VideoInterruptedError(self._fault)
        return np.asarray(self._latest.to_ndarray(format="rgb24"), np.uint8)

    def _decode(self, numbered: _Numbered) -> None:
        import av  # which takes a while, and few cameras need

        number, packet = numbered
        follows, self._decoded = packet.follows and number == self._decoded + 1, number
        if packet.is_keyframe and not (follows and self._decoder):
            self._decoder = self._new_decoder()
        elif not follows and self._decoder:
            self._decoder, self._fault = None, "a packet was lost"
        if self._decoder is None:
            return
        data = av.Packet(packet.data)
        data.pts = number
        try:
            pictures = self._decoder.decode(data)
        except av.FFmpegError as error:
            self._decoder = None
            self._fault = f"a packet was lost or damaged ({first_line(error)})"
            return
        if self._decoder.has_b_frames:
            self._decoder = None
            self._fault = "it has B-frames, which come late; set its encoder's max_b_frames to 0"
        elif len(pictures) != 1 or pictures[0].is_corrupt or pictures[0].pts != number:
            self._decoder, self._fault = None, "a packet was lost or damaged"
        else:
            self._latest = pictures[0]

    def _new_decoder(self) -> "av.VideoCodecContext":
        import av

        decoder = cast(av.VideoCodecContext, av.CodecContext.create(self.codec, "r"))
        # By default FFmpeg paints over damage.
        detection = "crccheck+bitstream+buffer+explode"
        decoder.options = {"err_detect": detection, "max_pixels": str(MAX_PIXELS)}
        decoder.thread_type = "SLICE"  # threads over frames would hold pictures back
        if self.codec == "h264":
            decoder.thread_count = 1  # with more, it does not notice a picture that ends early
        return decoder

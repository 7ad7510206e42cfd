"""Reads just enough of H.264 and H.265 to find keyframes and to notice a lost packet."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from drivor_ros.errors import InputError

_START_CODE = re.compile(b"\0\0\1")
_HEADER_BYTES = 64  # of a slice: more than the fields that are read take
# H.264's profiles whose sequence parameters describe the chroma format.
_HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)


class _UnitTypes(NamedTuple):
    slices: range
    keyframes: range
    parameter_sets: range


_UNIT_TYPES = {
    "h264": _UnitTypes(slices=range(1, 6), keyframes=range(5, 6), parameter_sets=range(7, 9)),
    "hevc": _UnitTypes(slices=range(32), keyframes=range(16, 24), parameter_sets=range(32, 35)),
}
_H264_SEQUENCE_PARAMETERS = 7


class Packet(NamedTuple):
    data: bytes
    is_keyframe: bool  # then `data` starts with the parameter sets
    follows: bool  # False if a packet before it is known to be missing


def codec_named(description: str) -> str | None:
    """FFmpeg's name for what a message calls 'h264', 'libx265' or 'hevc_nvenc;nv12;bgr8;bgr8'."""
    if re.search(r"[hx]\.?264|\bavc", description, re.IGNORECASE):
        return "h264"
    return "hevc" if re.search(r"[hx]\.?265|hevc", description, re.IGNORECASE) else None


class Bitstream:
    def __init__(self, codec: str) -> None:
        self.codec = codec
        self._types = _UNIT_TYPES[codec]
        self._parameter_sets: dict[int, bytes] = {}  # the latest of each type
        self._frame_number_bits = 0  # H.264's; 0 while unknown
        self._frame_number = 0  # of the latest picture that others refer to

    def read(self, data: bytes) -> Packet | None:
        """None for a message without a picture. Raises an `InputError` for an unreadable one."""
        if not data.lstrip(b"\0").startswith(b"\1") or not data.startswith(b"\0\0"):
            raise InputError("it is not in Annex B form, with start codes")
        has_parameters = False
        for unit in _units(data):
            kind = unit[0] & 0x1F if self.codec == "h264" else unit[0] >> 1 & 0x3F
            if kind in self._types.parameter_sets:
                self._add_parameter_set(kind, bytes(unit))
                has_parameters = True
            elif kind in self._types.slices:
                is_keyframe, follows = kind in self._types.keyframes, True
                if self.codec == "h264":
                    is_intra, follows = self._read_h264_slice(unit)
                    # Some encoders start their later groups without an IDR picture.
                    is_keyframe = is_keyframe or (is_intra and has_parameters)
                if is_keyframe:
                    data = b"".join(self._parameter_sets.values()) + data
                return Packet(data, is_keyframe, follows)
        return None

    def _add_parameter_set(self, kind: int, unit: bytes) -> None:
        self._parameter_sets[kind] = b"\0\0\0\1" + unit
        if self.codec == "h264" and kind == _H264_SEQUENCE_PARAMETERS:
            self._frame_number_bits = _read_frame_number_bits(_Bits(unit[1:]))

    def _read_h264_slice(self, unit: memoryview) -> tuple[bool, bool]:
        """Whether it is intra-coded, and whether it follows the picture before.

        FFmpeg fills a gap in H.264 with the last picture, and says nothing. In H.265 it does tell.
        """
        bits = _Bits(bytes(unit[1:_HEADER_BYTES]))
        bits.number()  # its first macroblock
        is_intra = bits.number() % 5 == 2
        bits.number()  # its picture parameters
        if not self._frame_number_bits:
            return is_intra, False
        number = bits.take(self._frame_number_bits)
        follows = (number - self._frame_number) % (1 << self._frame_number_bits) <= 1
        if unit[0] & 0x60:  # others may refer to it
            self._frame_number = number
        return is_intra, follows


def _units(data: bytes) -> Iterator[memoryview]:
    starts = [match.end() for match in _START_CODE.finditer(data)]
    ends = [start - 3 for start in starts[1:]] + [len(data)]
    return (memoryview(data)[a:b] for a, b in zip(starts, ends, strict=True) if a < b)


class _Bits:
    def __init__(self, escaped: bytes) -> None:
        data = escaped[:1024].replace(b"\0\0\3", b"\0\0")
        self._value, self._left = int.from_bytes(data), 8 * len(data)

    def take(self, count: int) -> int:
        if count > self._left:
            raise InputError("a header is cut off")
        self._left -= count
        return self._value >> self._left & (1 << count) - 1

    def number(self) -> int:
        """Exp-Golomb."""
        zeros = 0
        while not self.take(1):
            zeros += 1
        return (1 << zeros) - 1 + self.take(zeros)

    def signed_number(self) -> int:
        code = self.number()
        return (code + 1) // 2 if code % 2 else -(code // 2)


def _read_frame_number_bits(bits: _Bits) -> int:
    """From H.264's sequence parameters (section 7.3.2.1.1)."""
    profile = bits.take(8)
    bits.take(16)  # constraints and level
    bits.number()  # their id
    if profile in _HIGH_PROFILES:
        is_full_chroma = bits.number() == 3
        if is_full_chroma:
            bits.take(1)  # separate colour planes
        bits.number()  # the depth of luma
        bits.number()  # and of chroma
        bits.take(1)  # lossless
        if bits.take(1):
            for index in range(12 if is_full_chroma else 8):
                if bits.take(1):
                    _skip_scaling_list(bits, 16 if index < 6 else 64)
    return bits.number() + 4


def _skip_scaling_list(bits: _Bits, length: int) -> None:
    scale = 8
    for _ in range(length):
        scale = (scale + bits.signed_number()) % 256
        if not scale:  # the rest repeat
            return

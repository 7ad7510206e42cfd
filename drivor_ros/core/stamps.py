"""A message's time and frame. Times are whole nanoseconds: a float would lose microseconds."""

from typing import Any

SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def stamp_of(message: Any) -> int:
    # Foxglove's messages have no header.
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def frame_of(message: Any) -> str:
    frame = message.header.frame_id if hasattr(message, "header") else message.frame_id
    return str(frame).lstrip("/")

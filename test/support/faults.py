"""Spoils recorded drives, and reads what `drivor eval` makes of them."""

import csv
import json
from dataclasses import dataclass

import numpy as np

from drivor_ros.bags.playback import play
from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.inputs.images import read_message
from drivor_ros.ros.messages import sensors

START = 1000  # [s] of a simulated drive


@dataclass
class Verdict:
    rows: list  # of frames.csv
    notes: str  # all that was printed
    summary: dict

    @classmethod
    def of(cls, folder, printed):
        with (folder / "frames.csv").open() as file:
            rows = list(csv.DictReader(file))
        summary = json.loads((folder / "summary.json").read_text())
        return cls(rows, " ".join(printed.split()), summary)

    def outcomes(self, start=0.0, end=np.inf):
        """Of the frames between these seconds of the drive."""
        return {row["outcome"] for row in self.rows if start <= float(row["time"]) + 1e-6 < end}

    def errors(self):
        """[m] of each plan: equal errors stand for equal plans."""
        return [float(row["planner.ade"]) for row in self.rows]


def events_of(path):
    with Bag(path) as bag:
        return list(play(bag, DEFAULT_TOPICS))


def seconds(message):
    return round(stamp_of(message) / SECOND - START, 3)


def messages(events, role):
    return [message for each, message, _ in events if each == role]


def pictures_of(events):
    """By camera and time."""
    return {
        name: {
            seconds(message): read_message(message).to_rgb() for message in messages(events, name)
        }
        for name in CAMERAS
    }


def repainted(events, camera, paint, start=0.0, jpeg=False):
    """From `start` [s] on, the camera shows `paint(pictures, t)`."""
    pictures = pictures_of(events)

    def change(message):
        image = np.clip(paint(pictures, seconds(message)), 0, 255).astype(np.uint8)
        stamp, frame = stamp_of(message), message.header.frame_id
        if jpeg:
            return sensors.jpeg_image(bag_type, stamp, frame, sensors.encode_jpeg(image, 75))
        return sensors.raw_image(bag_type, stamp, frame, image)

    def kept(message):
        image, frame = pictures[camera][seconds(message)], message.header.frame_id
        return message if jpeg else sensors.raw_image(bag_type, stamp_of(message), frame, image)

    return [
        (role, (change if seconds(m) >= start else kept)(m) if role == camera else m, now)
        for role, m, now in events
    ]

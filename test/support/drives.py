"""Made-up drives as streams of (role, message, now), in rosbags' or rclpy's types."""

from dataclasses import dataclass

import numpy as np

from drivor_ros.bags.playback import play
from drivor_ros.bags.reader import Bag
from drivor_ros.bags.types import bag_type
from drivor_ros.bags.writer import DEFAULT_TOPICS, write_bag
from drivor_ros.core.geometry import planar
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.inputs.capture import Capture
from drivor_ros.inputs.collector import Collector
from drivor_ros.network.parity import probe
from drivor_ros.ros.messages import sensors
from drivor_ros.ros.messages.objects import detections
from drivor_ros.settings.schema import Settings

IMAGES = probe(CAMERAS, (160, 90)).images


@dataclass
class Motion:
    """Round a circle, or straight on, from `start` at t = 100 s."""

    speed: float = 5.0
    yaw_rate: float = 0.0
    acceleration: float = 0.0
    start: tuple = (0.0, 0.0, 0.0)
    ahead: float = 0.0  # of the axle: the point that odometry describes

    def pose(self, t):
        along = (self.speed + self.acceleration * (t - 100) / 2) * (t - 100)
        turn = self.yaw_rate * (t - 100)
        chord = along * np.sinc(turn / (2 * np.pi))
        return planar(*self.start) @ planar(
            chord * np.cos(turn / 2), chord * np.sin(turn / 2), turn
        )

    def odometry(self, t, types=bag_type, stamp=None):
        linear = self.speed + self.acceleration * (t - 100), self.yaw_rate * self.ahead
        where = self.pose(t) @ planar(self.ahead, 0, 0)
        stamp = nanoseconds(t) if stamp is None else stamp
        return sensors.odometry(types, stamp, "odom", where, linear, (0, 0, self.yaw_rate))


def picture(name, t):
    """It goes by as the car drives."""
    return np.roll(IMAGES[name], round((t - 100) * 10 + 0.25), axis=1)


def image(name, t, types=bag_type):
    return sensors.raw_image(types, nanoseconds(t), name, picture(name, t))


def drive(motion=None, start=100.0, frames=10, image=image, odometry_rate=50):
    """Cameras at 10 Hz from `start`, with odometry from just before until just after."""
    motion = motion or Motion()
    ticks = np.arange(-0.2 * odometry_rate, (frames / 10 + 0.05) * odometry_rate)
    events = [
        ("odometry", motion.odometry(t), nanoseconds(t)) for t in start + ticks / odometry_rate
    ]
    for t in start + np.arange(frames) / 10:
        events += [(name, image(name, t), nanoseconds(t + 0.01)) for name in CAMERAS]
    return sorted(events, key=lambda event: event[2])


def calibration(rig):
    stamp = nanoseconds(99)
    return [(*published, stamp) for published in sensors.calibration(bag_type, stamp, rig)]


def collect(events, changes=None, collector=None):
    """The captures, and the problems of the dropped frames."""
    collector = collector or Collector(Settings().updated(changes or {}), CAMERAS)
    outcomes = [outcome for event in events for outcome in collector.add(*event)]
    captures = [outcome for outcome in outcomes if isinstance(outcome, Capture)]
    return captures, [outcome.problem for outcome in outcomes if not isinstance(outcome, Capture)]


def save_bag(path, events, topics=None):
    with write_bag(path) as write:
        for role, message, now in events:
            write((DEFAULT_TOPICS | (topics or {}))[role], now, message)
    return path


def altered(source, target, change, extra=()):
    """A bag of `drivor sim record`, with each message as `change` returns it, or left out."""
    with Bag(source) as bag:
        events = list(play(bag, DEFAULT_TOPICS))
    changed = [(role, change(role, message, now), now) for role, message, now in events]
    kept = [event for event in changed if event[1] is not None]
    return save_bag(target, sorted([*extra, *kept], key=lambda event: event[2]))


def crash_bag(path):
    """3 s without a map. It ends just after the car has driven into one that stands."""
    box = np.array([[19.0, 0, 0, 4, 2, 1.5]])
    stamps = [nanoseconds(100 + step / 10) for step in range(31)]
    seen = [("objects", detections(bag_type, t, "odom", ["van"], ["car"], box), t) for t in stamps]
    return save_bag(path, sorted([*seen, *drive(frames=30)], key=lambda event: event[2]))

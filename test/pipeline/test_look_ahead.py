"""Starting on each camera as it arrives saves time, and changes no plan."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from drivor_ros.benchmark import vehicle
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.settings.schema import Settings
from support.drives import calibration, drive, image

RIG = vehicle.rig((160, 90))


class Counting:
    def __init__(self, engine):
        self.engine, self.looks, self.late_looks = engine, Counter(), 0

    def look(self, camera, picture, warp):
        self.looks[camera] += 1
        return self.engine.look(camera, picture, warp)

    def look_late(self, *arguments):
        self.late_looks += 1
        return self.look(*arguments)


def tokens_of(events, engine, *, ahead):
    """By stamp, or the reason why there are none."""
    pipeline, backend, found = Pipeline(Settings(), engine.checkpoint.info), Counting(engine), {}
    late = type("Late", (), {"look": staticmethod(backend.look_late)})
    for event in events:
        for job in pipeline.receive(*event, idle=backend if ahead else None):
            pipeline.observe(job, late)
            found[job.stamp] = job.problem or job.observation.encoded.tokens.tobytes()
    return found, backend


def in_order(*events):
    return sorted(events, key=lambda event: event[2])


def test_each_picture_is_begun_before_its_frame_is_complete(tiny_engine):
    found, backend = tokens_of(in_order(*calibration(RIG), *drive()), tiny_engine, ahead=True)
    assert all(isinstance(tokens, bytes) for tokens in found.values())
    assert backend.looks == dict.fromkeys(CAMERAS, 10)
    assert backend.late_looks == 4  # the first frame shows the calibration


def test_a_faster_cameras_spare_pictures_are_left_alone(tiny_engine):
    times = 100 + np.arange(30) / 30
    fast = [("left", image("left", t), nanoseconds(t + 0.005)) for t in times]
    others = [event for event in drive() if event[0] != "left"]
    found, backend = tokens_of(in_order(*calibration(RIG), *others, *fast), tiny_engine, ahead=True)
    assert backend.looks["left"] == len(found) == 10


@settings(max_examples=25)
@given(st.randoms(use_true_random=False), st.sampled_from([0.0, 0.03, 0.15]))
def test_no_order_loss_or_new_calibration_changes_a_result(tiny_engine, random, jitter):
    events = [
        (role, message, now + (nanoseconds(random.uniform(0, jitter)) if role in CAMERAS else 0))
        for role, message, now in drive(frames=6)
        if role not in CAMERAS or random.random() < 0.95
    ]
    lens = RIG["back"].lens.model_copy(update={"focal": (90, 90)})
    changed = calibration(RIG | {"back": RIG["back"].model_copy(update={"lens": lens})})
    moment = nanoseconds(100 + random.uniform(0, 0.6))
    events = in_order(*calibration(RIG), *events, *((r, m, moment) for r, m, _ in changed))
    plain, ahead = (tokens_of(events, tiny_engine, ahead=ahead)[0] for ahead in (False, True))
    assert ahead == plain

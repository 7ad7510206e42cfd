import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.problems import Cause
from drivor_ros.core.stamps import nanoseconds, stamp_of
from drivor_ros.inputs.health import StreamHealth
from drivor_ros.inputs.sync import MAX_FRAMES, FrameSet, Synchroniser
from drivor_ros.inputs.timeline import Stamped, Timeline
from support.drives import Motion, collect, drive, image

MS = 1_000_000
TOLERANCE, PATIENCE = 60 * MS, 500 * MS
seeds = st.integers(0, 2**32 - 1)


def cameras(offsets, rates, drifts=(0, 0, 0, 0), seconds=4.0):
    events = [event for event in drive(frames=round(seconds * 10) + 2) if event[0] == "odometry"]
    for name, offset, rate, drift in zip(CAMERAS, offsets, rates, drifts, strict=True):
        span = (
            np.arange(0, seconds, 1 / rate) if name == "front" else np.arange(-2, 4.2 * rate) / rate
        )
        events += [
            (name, image(name, t), nanoseconds(t)) for t in 100 + offset + span * (1 + drift)
        ]
    return sorted(events, key=lambda event: event[2])


@pytest.mark.parametrize("rates", [(10, 10, 10, 10), (10, 30, 10, 10), (30, 10, 10, 10)])
def test_offset_and_drifting_cameras_give_the_nearest_frames(rates):
    events = cameras((0, 0.015, 0.03, 0.045), rates, (0, 0.01, -0.01, 0.005))
    captures, problems = collect(events)
    assert not problems
    assert len(captures) == 4 * rates[0]
    for name in CAMERAS:
        stamps = np.array([now for role, _, now in events if role == name])
        for capture in captures:
            nearest = np.abs(stamps - capture.stamp).min()
            assert abs(stamp_of(capture.images[name]) - capture.stamp) == nearest


def test_a_camera_just_before_the_front_one_costs_no_period():
    synchroniser = Synchroniser(["front", "back"], TOLERANCE, PATIENCE)
    for stamp in (80 * MS, 180 * MS):
        synchroniser.add(Stamped("back", stamp, None))
    synchroniser.add(Stamped("front", 200 * MS, None))
    [found] = synchroniser.resolve(200 * MS, "odometry")
    assert found.frames["back"].stamp == 180 * MS


@given(seeds, st.floats(0, 0.04), st.floats(0, 0.5), st.floats(0, 0.8), st.integers(1, 3))
def test_its_promises_hold_under_jitter_loss_reordering_and_loops(seed, jitter, loss, delay, laps):
    random, arrivals = np.random.default_rng(seed), []
    for name in CAMERAS:
        period, offset = random.choice([0.1, 1 / 12, 1 / 30]), random.uniform(0, 0.1)
        for lap in range(laps):
            for t in offset + np.arange(0, 2, period):
                stamp = nanoseconds(100 + t + random.uniform(-jitter, jitter))
                late = random.exponential(delay) * (random.random() < 0.2)
                copies = random.choice(3, p=[loss, 0.95 * (1 - loss), 0.05 * (1 - loss)])
                arrivals += [(2.1 * lap + t + late, Stamped(name, stamp, lap))] * copies
    timeline, synchroniser = Timeline(CAMERAS, 300 * MS), Synchroniser(CAMERAS, TOLERANCE, PATIENCE)
    arrived, ended, previous = {name: [] for name in CAMERAS}, [], -1
    for _, message in sorted(arrivals):
        admission = timeline.offer(message)
        ended += [m.stamp for m in admission.rejected if m.stream == "front"]
        if admission.went_back:
            ended += [dropped.stamp for dropped in synchroniser.abandon(None)]
            synchroniser = Synchroniser(CAMERAS, TOLERANCE, PATIENCE)
            arrived, previous = {name: [] for name in CAMERAS}, -1
        for accepted in admission.accepted:
            synchroniser.add(accepted)
            arrived[accepted.stream].append(accepted.stamp)
        for outcome in synchroniser.resolve(2**62, "odometry"):
            assert outcome.stamp > previous
            ended.append(previous := outcome.stamp)
            if not isinstance(outcome, FrameSet):
                assert outcome.problem.cause == Cause.OUT_OF_STEP
                continue
            for name in CAMERAS:
                skew = abs(outcome.frames[name].stamp - outcome.stamp)
                kept = [s for s in arrived[name] if s >= arrived[name][-1] - PATIENCE - TOLERANCE]
                assert skew <= min(TOLERANCE, *(abs(stamp - outcome.stamp) for stamp in kept))
        waiting = [frame.stamp for frame in synchroniser._pending]
        assert len(waiting) <= MAX_FRAMES
        assert not waiting or waiting[-1] - waiting[0] <= PATIENCE
    ended += [dropped.stamp for dropped in synchroniser.abandon(None)]
    ended += [m.stamp for m in timeline.release() if m.stream == "front"]
    assert sorted(ended) == sorted(m.stamp for _, m in arrivals if m.stream == "front")


@given(seeds)
def test_no_frame_is_lost_to_jitter_or_to_the_order_between_topics(seed):
    random = np.random.default_rng(seed)
    delays = {name: random.integers(0, 250 * MS) for name in (*CAMERAS, "odometry")}
    events = drive(frames=9, image=lambda name, t: image(name, t + random.uniform(-0.02, 0.02)))
    captures, problems = collect(sorted(events, key=lambda e: e[2] + delays[e[0]]))
    assert len(captures) >= 8  # the last may still wait for a nearer frame
    assert not problems


@pytest.mark.parametrize("lead", [0, 0.2])
def test_a_loop_resumes_at_once_and_repeats_the_first_lap(lead):
    def lap(start):
        events = drive(Motion(yaw_rate=0.1), start)
        return [event for event in events if event[2] >= nanoseconds(start - lead)]

    first, _ = collect(lap(90))
    captures, problems = collect(lap(90) + lap(100.2)[40:] + lap(90))
    second = captures[-len(first) :]
    assert [c.stamp for c in second] == [nanoseconds(90 + k / 10) for k in range(10)]
    assert Cause.TIME_WENT_BACK not in [problem.cause for problem in problems]
    for one, other in zip(first, second, strict=True):
        assert one.epoch < other.epoch
        np.testing.assert_array_equal(one.ego.pose, other.ego.pose)
        assert one.ego.acceleration == other.ego.acceleration


@pytest.mark.parametrize("role", ["odometry", "front", "left"])
def test_a_single_late_message_is_no_loop_and_no_jump(role):
    events = drive(frames=20)
    events.insert(150, next(event for event in events if event[0] == role))
    captures, _ = collect(events)
    assert [capture.epoch for capture in captures] == [0] * 20


@pytest.mark.parametrize("share", [0, 0.2, 0.7])
def test_lost_frames_are_noticed(share):
    health, random = StreamHealth(), np.random.default_rng(0)
    for tick in np.flatnonzero(random.random(300) >= share):
        health.accept(nanoseconds(tick / 10 + random.uniform(0, 0.02)), 0)
    assert health.loss == pytest.approx(share, abs=0.15 * bool(share))

"""Measures the settings that a survey can tell: time offsets, a missing twist, the axle."""

from itertools import pairwise
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import wrap
from drivor_ros.core.observation import CAMERAS
from drivor_ros.core.problems import Refusal
from drivor_ros.core.stamps import SECOND, stamp_of
from drivor_ros.doctor.survey import Survey
from drivor_ros.inputs.channels import ODOMETRY
from drivor_ros.inputs.odometry import OdometrySample, read_odometry
from drivor_ros.inputs.rates import OdometryWindow
from drivor_ros.settings.schema import Settings

_LONGEST_DELAY = 2.0  # [s] stamps that are less far behind may be true, and must not be hidden
_USUAL_DELAY = 0.25  # [s] from a picture's capture to its arrival, at most
_ONE_CLOCK = 0.15  # [s] cameras whose offsets are this near share a clock
_MOVING = 0.5  # [m/s]
_STRETCH = 0.5  # [s] of driving in each row of the axle's fit
_SIDEWAYS_NOISE = 0.02  # [m] in such a row
_CROOKED = 0.005  # [rad] how far the odometry's x axis is likely to be off the car's
_SURE, _WORTH_SETTING = 0.2, 0.25  # [m] the fit's deviation; its distance from the setting
_SLIP = 0.007  # [s²/m] times the speed squared: tyres slip, so the axle seems this far ahead


def measure(survey: Survey, settings: Settings, topics: dict[str, str]) -> dict[str, Any]:
    """Changes to `settings`, whose roles have `topics`. How each was found goes into the notes."""
    cameras = {role: topic for role, topic in topics.items() if role in CAMERAS}
    changes = _time_offsets(survey, settings, cameras)
    samples = _samples(survey.odometry(topics.get(ODOMETRY, "")), settings)
    if len(samples) < 3:
        return changes
    window = OdometryWindow.of(samples, samples[0].stamp)
    if not settings.odometry.twist_from_poses and _lacks_a_twist(window):
        changes["odometry.twist_from_poses"] = True
        survey.notes.append("The odometry has no twist, so it is derived from the poses")
    ahead = _distance_ahead_of_the_axle(window, settings)
    if ahead is None:
        survey.notes.append(
            "No bend showed whether the odometry is of the rear axle: check `odometry.offset.x`, "
            "or examine a drive with one"
        )
    elif ahead != settings.odometry.offset.x:
        changes["odometry.offset.x"] = ahead
    return changes


def _time_offsets(survey: Survey, settings: Settings, topics: dict[str, str]) -> dict[str, Any]:
    leads = {}  # [s] of each camera's stamps over their arrival
    for name, topic in topics.items():
        heard = [stamp_of(each.message) - each.now for each in survey.heard if each.topic == topic]
        lead = float(np.median(heard)) / SECOND if heard else 0.0
        corrected = lead + settings.cameras[name].time_offset
        if heard and not -_LONGEST_DELAY <= corrected <= settings.sync.tolerance:
            leads[name] = lead
    changes = {}
    for name, lead in leads.items():
        # One offset for one clock keeps what its stamps say of the order of the cameras.
        shared = max(other for other in leads.values() if abs(other - lead) < _ONE_CLOCK)
        # Clocks mostly differ by whole seconds: 37 for TAI, 18 for GPS, or a time zone.
        whole = np.ceil(shared - 0.02)
        is_whole = whole - shared < _USUAL_DELAY
        changes[f"cameras.{name}.time_offset"] = 0.0 - float(
            whole if is_whole else round(shared, 3)
        )
        if not is_whole:
            survey.notes.append(
                f"The time offset of {name} takes its pictures to arrive without delay. "
                "Subtract their true delay, or better, synchronise the clocks"
            )
    return changes


def _samples(messages: list[Any], settings: Settings) -> list[OdometrySample]:
    samples: list[OdometrySample] = []
    for message in messages:
        stamp = stamp_of(message)
        if samples and stamp <= samples[-1].stamp:
            continue
        try:
            samples.append(read_odometry(message, stamp, settings))
        except Refusal:  # the examination says why
            continue
    return samples


def _lacks_a_twist(window: OdometryWindow) -> bool:
    speeds = window.body_steps()[:, 0] / np.diff(window.times)
    return not window.linear.any() and bool(np.count_nonzero(speeds > _MOVING) >= 3)


def _distance_ahead_of_the_axle(window: OdometryWindow, settings: Settings) -> float | None:
    """[m] the setting, unless the drive clearly says otherwise. None if it cannot tell.

    The axle does not move sideways, and a point ahead of it does, by that distance for each radian.
    """
    durations, forward, sideways, turns = _stretches(window, settings)
    # The last row says that the odometry is hardly crooked, which a circle alone cannot tell.
    terms = np.vstack([np.column_stack([turns, forward]), (0, _SIDEWAYS_NOISE / _CROOKED)])
    if np.abs(turns).sum() < 0.1:
        return None
    (ahead, _), *_ = np.linalg.lstsq(terms, np.append(sideways, 0), rcond=None)
    deviation = _SIDEWAYS_NOISE * np.sqrt(np.linalg.inv(terms.T @ terms)[0, 0])
    if deviation > _SURE or abs(ahead) > 20:
        return None
    slip = _SLIP * np.average(np.square(forward / durations), weights=np.square(turns))
    difference = ahead - settings.odometry.offset.x
    if -_WORTH_SETTING - slip < difference < _WORTH_SETTING:
        return settings.odometry.offset.x
    return round(float(ahead), 2)


def _stretches(window: OdometryWindow, settings: Settings) -> Floats:
    """(4, N): the duration, forward and sideways distance and turn of each stretch of driving."""
    durations, steps = np.diff(window.times), window.body_steps()
    turns = wrap(np.diff(window.headings))
    if window.linear[:, 1].any():  # then this is the sideways speed that the network would be told
        steps[:, 1] = (window.linear[1:, 1] + window.linear[:-1, 1]) / 2 * durations
    rows = np.column_stack([durations, steps[:, :2], turns])
    speeds = steps[:, 0] / durations
    is_driving = (
        (speeds > _MOVING) & (np.abs(steps[:, 1]) < steps[:, 0]) & (np.abs(turns) < durations)
    )
    rows[~(is_driving & (durations <= settings.odometry.max_gap))] = 0
    cuts = np.unique(window.times[:-1] // _STRETCH, return_index=True)[1]
    sums = [rows[a:b].sum(axis=0) for a, b in pairwise([*cuts, len(rows)])]
    return np.array([row for row in sums if row[0] > 0]).reshape(-1, 4).T

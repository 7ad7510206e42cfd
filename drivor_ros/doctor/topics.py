"""Finds a config's topics in a survey."""

from collections.abc import Sequence
from difflib import get_close_matches

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.doctor.survey import Survey
from drivor_ros.inputs.channels import INFO_SUFFIX, Channel, channels
from drivor_ros.settings.schema import Settings


def match_topics(
    survey: Survey, settings: Settings, cameras: Sequence[str]
) -> tuple[dict[str, str], dict[str, Problem]]:
    """By role: each topic that is there, and what is wrong with those that should be.

    An optional input should be there if the settings name another topic than the default.
    """
    defaults = {c.role: c.full_name() for c in channels(Settings(), cameras)}
    derived = {name + INFO_SUFFIX for name in cameras if not settings.cameras[name].info_topic}
    topics, absent = {}, {}
    for channel in channels(settings, cameras):
        topic = channel.find(survey.types)
        is_named = channel.role not in derived and channel.full_name() != defaults.get(channel.role)
        if topic and survey.types[topic] in channel.types:
            topics[channel.role] = topic
        elif topic:
            detail = f"{topic} is {survey.types[topic]}, not {' or '.join(channel.types)}"
            absent[channel.role] = Problem(Cause.WRONG_TYPE, detail)
        elif channel.required or is_named:
            absent[channel.role] = _absence(channel, survey.topics(channel.types))
    return topics, absent


def _absence(channel: Channel, others: list[str]) -> Problem:
    name = channel.full_name()
    close = get_close_matches(name, others, 1, cutoff=0.9)
    hint = (
        f"did you mean {close[0]}?"
        if close
        else f"topics of its type: {', '.join(others) or 'none'}"
    )
    return Problem(Cause.NO_TOPIC, f"{name} does not exist ({hint})")

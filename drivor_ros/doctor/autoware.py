"""Recognises Autoware by its topics, and gives the settings that its preset has for them."""

from typing import Any

from drivor_ros.doctor.survey import Survey
from drivor_ros.settings.file import read_config
from drivor_ros.settings.groups import Vehicle
from drivor_ros.settings.schema import Settings

_INPUTS = ("route.topic", "objects.topic", "signals.topic", "autoware.speed_limit_topic")


def autoware_settings(survey: Survey, settings: Settings) -> dict[str, Any]:
    """For those of its inputs that exist, and that `settings` leave at their defaults."""
    [preset], given, defaults = read_config("autoware"), settings.flat(), Settings().flat()
    has_its_types = any(kind.startswith("autoware_") for kind in survey.types.values())
    if not has_its_types or preset["odometry.topic"] not in survey.types:
        return {}
    found = [name for name in _INPUTS if preset[name] in survey.types]
    survey.notes.append("This is Autoware: docs/autoware.md goes from shadow mode to driving")
    if absent := [preset[name] for name in _INPUTS if name not in found]:
        survey.notes.append(f"It has no {' or '.join(absent)}, so the config leaves that out")
    if not settings.map.file:
        survey.notes.append("Its route and signals need its map: give `--map lanelet2_map.osm`")
    if settings.vehicle == Vehicle():
        survey.notes.append(
            "The vehicle's size is not in its topics. The node takes it from Autoware's launch "
            "files; for `eval`, copy the lines of your vehicle_info.param.yaml into the config"
        )
    names = *found, "odometry.topic", "acceleration.topic", "goal.topic"
    return {name: preset[name] for name in names if given[name] == defaults[name]}

"""The settings. ROS parameters, the YAML file and the docs' table all come from here."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError, field_validator

from drivor_ros.core.observation import CAMERAS, SUB_SCORES, Command
from drivor_ros.errors import InputError, SettingsError, first_fault
from drivor_ros.settings.cameras import Cameras
from drivor_ros.settings.groups import (
    DURATION,
    AccelerationSettings,
    AutowareSettings,
    Checks,
    CommandSettings,
    FollowerSettings,
    GoalSettings,
    GuardSettings,
    MapSettings,
    MarkerSettings,
    ObjectSettings,
    OdometrySettings,
    RigSettings,
    RouteSettings,
    RuleSettings,
    SignalSettings,
    StopLineSettings,
    SyncSettings,
    TransformSettings,
    Vehicle,
    ViewSettings,
)
from drivor_ros.settings.section import Section, flatten, nest, setting
from drivor_ros.settings.styles import CUSTOM, DEFAULT_STYLE, STYLES
from drivor_ros.settings.weights import Weights

# How a candidate is chosen.
CHOICE_SETTINGS = ("style", "weights", "steadiness", "lane_keeping", "search")
# A checkpoint may bring its own defaults for these, and for no others.
CHECKPOINT_SETTINGS = (*CHOICE_SETTINGS, "route.least_turn")


def is_among(name: str, settings: tuple[str, ...]) -> bool:
    """A section among the `settings` stands for all of its own."""
    return name in settings or name.split(".")[0] in settings


class Settings(Section):
    checkpoint: str = setting("nav1", "A file, or a name from `drivor weights list`")
    device: str = setting("auto", "`auto`, `cpu`, `cuda` or `cuda:N`")
    precision: Literal["auto", "fp32", "fp16", "bf16"] = setting(
        "auto", "The encoder's; `auto` is the fastest that agrees with fp32"
    )
    threads: int = setting(
        0, "The most cores to use; 0 is all, or `OMP_NUM_THREADS`", bounds=(0, 1024)
    )
    style: str = setting(
        DEFAULT_STYLE, f"Sets all six weights: {', '.join(STYLES)} or {CUSTOM}", live=True
    )
    weights: Weights = Weights()
    steadiness: float = setting(
        0.0,
        "What a candidate's total loses for departing from the previous plan",
        "1/m²",
        (0, 10),
        live=True,
    )
    lane_keeping: float = setting(
        0.0,
        "With a map, what a candidate's total loses for lying further from the lane's centre than "
        "others of its pace",
        "1/m",
        (0, 10),
        live=True,
    )
    search: bool = setting(False, "Search around the best candidate with the scorer", live=True)
    speed_limit: float = setting(
        60.0,
        "Never plan faster; 0 brings the car to rest and holds it",
        "m/s",
        (0, 1000),
        live=True,
    )
    time_gap: float = setting(
        1.0, "The least time behind a tracked object ahead", "s", (0, 10), live=True
    )
    max_plan_age: float = setting(
        0.5, "A plan whose images are older is withdrawn, or not published", "s", DURATION
    )
    input_timeout: float = setting(
        0.5, "An input that is silent so long has stopped", "s", DURATION
    )
    inference_timeout: float = setting(
        60.0, "A frame that takes so long, on a steady clock, has hung", "s", DURATION
    )
    default_command: str = setting(
        "straight", f"Without a route or a command: {', '.join(Command)}"
    )
    cameras: Cameras = Cameras()
    sync: SyncSettings = SyncSettings()
    odometry: OdometrySettings = OdometrySettings()
    acceleration: AccelerationSettings = AccelerationSettings()
    route: RouteSettings = RouteSettings()
    stop_lines: StopLineSettings = StopLineSettings()
    goal: GoalSettings = GoalSettings()
    signals: SignalSettings = SignalSettings()
    command: CommandSettings = CommandSettings()
    tf: TransformSettings = TransformSettings()
    rig: RigSettings = RigSettings()
    checks: Checks = Checks()
    rules: RuleSettings = RuleSettings()
    guard: GuardSettings = GuardSettings()
    vehicle: Vehicle = Vehicle()
    markers: MarkerSettings = MarkerSettings()
    view: ViewSettings = ViewSettings()
    autoware: AutowareSettings = AutowareSettings()
    follower: FollowerSettings = FollowerSettings()
    objects: ObjectSettings = ObjectSettings()
    map: MapSettings = MapSettings()

    @field_validator("style")
    @classmethod
    def _check_style(cls, style: str) -> str:
        if style not in (*STYLES, CUSTOM):
            raise ValueError(f"use one of {', '.join(STYLES)} or {CUSTOM}")
        return style

    @field_validator("default_command")
    @classmethod
    def _check_command(cls, text: str) -> str:
        try:
            return Command.parse(text).value
        except InputError as error:
            raise ValueError(str(error)) from None

    def flat(self) -> dict[str, Any]:
        return flatten(self.model_dump())

    def files(self) -> dict[str, Path]:
        """Those that it names besides the checkpoint, by their setting's name."""
        names = ["map.file", *(f"cameras.{camera}.info_file" for camera in CAMERAS)]
        values = self.flat()
        return {name: Path(values[name]).expanduser().resolve() for name in names if values[name]}

    def to_store(self) -> dict[str, Any]:
        """What differs from the defaults, and all that a checkpoint could make differ."""
        defaults = type(self)().flat()
        return {
            name: value
            for name, value in self.flat().items()
            if value != defaults[name] or is_among(name, CHECKPOINT_SETTINGS)
        }

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with all of `changes`, by dotted name, or a `SettingsError`.

        A style sets the weights; a weight given beside it wins, and makes the style `custom`.
        """
        values = self.flat()
        for name, value in changes.items():
            if name not in values:
                close = difflib.get_close_matches(name, values, 1)
                hint = f"; did you mean {close[0]}?" if close else ""
                raise SettingsError(f"there is no setting {name}{hint}")
            if isinstance(value, bool) and not isinstance(values[name], bool):
                raise SettingsError(f"{name} cannot be {value}")
        if style := STYLES.get(str(changes.get("style"))):
            values |= {f"weights.{n}": weight for n, weight in zip(SUB_SCORES, style, strict=True)}
        try:
            settings = self.model_validate(nest(values | dict(changes)))
        except ValidationError as error:
            name, reason = first_fault(error)
            given = f" cannot be {changes[name]!r:.60}" if name in changes else ""
            raise SettingsError(f"{name}{given}: {reason}") from None
        if settings.weights.values() != STYLES.get(settings.style):
            return settings.model_copy(update={"style": CUSTOM})
        return settings

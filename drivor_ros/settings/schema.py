"""The settings. ROS parameters, the YAML file and the docs' table all come from here."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError, field_validator, model_validator

from drivor_ros.core.observation import CAMERAS, SUB_SCORES, Command
from drivor_ros.errors import InputError, SettingsError, first_fault
from drivor_ros.settings.section import Section, flatten, nest, setting
from drivor_ros.settings.styles import CUSTOM, DEFAULT_STYLE, STYLES

# How a candidate is chosen. A checkpoint may bring its own defaults for these, and for no others.
CHOICE_SETTINGS = ("style", "weights", "steadiness", "search")
TRANSPORTS = ("compressed", "ffmpeg", "foxglove")  # image_transport adds these to a topic
_DURATION = (0.01, 1e10)  # [s] the top switches a limit off


def is_choice_setting(name: str) -> bool:
    return name.split(".")[0] in CHOICE_SETTINGS


def _weight(name: str, meaning: str) -> Any:
    default = float(STYLES[DEFAULT_STYLE][SUB_SCORES.index(name)])
    return setting(default, f"Weight of {meaning}", bounds=(0, 100), live=True)


class Weights(Section):
    collision: float = _weight("collision", "causing no collision (safety)")
    drivable_area: float = _weight("drivable_area", "staying on the road (legality)")
    direction: float = _weight("direction", "driving with the traffic's direction (legality)")
    ttc: float = _weight("ttc", "keeping time to collision (safety margin)")
    progress: float = _weight("progress", "advancing along the route (progress, efficiency)")
    comfort: float = _weight("comfort", "low acceleration and jerk (comfort)")

    @model_validator(mode="after")
    def _check_rankable(self) -> Self:
        if self.ttc + self.progress + self.comfort < 1e-9:
            raise ValueError("ttc, progress and comfort cannot all be 0: nothing could be ranked")
        return self

    def values(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in SUB_SCORES)


class CameraSettings(Section):
    topic: str = setting(
        "", "Images or video; `TOPIC/compressed`, `/ffmpeg` and `/foxglove` are found too"
    )
    info_topic: str = setting("", "`CameraInfo`; empty means `camera_info` beside the image topic")
    info_file: str = setting("", "A YAML file from `camera_calibration`, in place of that topic")
    rpy_degrees: str = setting(
        "",
        "Mounting as 'ROLL PITCH YAW' or as a list, in place of TF. '0 0 0' looks ahead; "
        "positive pitch looks down, positive yaw to the left",
        "deg",
    )
    lens: Literal["auto", "raw", "rectified"] = setting(
        "auto", "Whether distortion is already removed; `auto` looks for `rect` in the topic's name"
    )
    bits: int = setting(16, "Bits in use in a 16-bit encoding", bounds=(9, 16))
    time_offset: float = setting(0.0, "Added to its stamps", "s", (-1e10, 1e10))

    @field_validator("rpy_degrees", mode="before")
    @classmethod
    def _read_angles(cls, given: Any) -> str:
        """'0 8 0', '0, 8, 0' or [0, 8, 0]. In '0 1,5 55' the comma is neither, so it is refused."""
        if isinstance(given, Sequence) and not isinstance(given, str):
            words = [str(number) for number in given]
        else:
            text = str(given).strip(" []")
            words = text.split(",") if text.count(",") == 2 else text.split()
        try:
            is_valid = len(words) in (0, 3) and all(math.isfinite(float(word)) for word in words)
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError("give three numbers, such as '0 1.5 55' or [0, 1.5, 55]")
        return " ".join(word.strip() for word in words)

    @property
    def calibration_topic(self) -> str:
        parent, slash, _ = self.base_topic.rpartition("/")
        return self.info_topic or f"{parent}{slash}camera_info"

    @property
    def rectified(self) -> bool:
        leaf = self.base_topic.rpartition("/")[2]
        return "rect" in leaf.split("_") if self.lens == "auto" else self.lens == "rectified"

    @property
    def base_topic(self) -> str:
        base, _, last = self.topic.rpartition("/")
        return base if base and last in TRANSPORTS else self.topic


class Cameras(Section):
    front: CameraSettings = CameraSettings(topic="camera/front/image")
    back: CameraSettings = CameraSettings(topic="camera/back/image")
    left: CameraSettings = CameraSettings(topic="camera/left/image")
    right: CameraSettings = CameraSettings(topic="camera/right/image")

    def __getitem__(self, name: str) -> CameraSettings:
        camera: CameraSettings = getattr(self, name)
        return camera


class SyncSettings(Section):
    tolerance: float = setting(
        0.06, "Largest difference between a camera's stamp and the front camera's", "s", (0, 1)
    )
    max_future: float = setting(
        0.25, "Stamps further ahead of ROS time than this are refused", "s", _DURATION
    )


class Offset(Section):
    x: float = setting(
        0.0, "How far the odometry's point is ahead of the rear axle", "m", (-20, 20)
    )
    y: float = setting(0.0, "How far it is left of the axle's centre", "m", (-5, 5))
    z: float = setting(
        0.0, "How far it is above the height at which to draw the path", "m", (-5, 5)
    )


class OdometrySettings(Section):
    topic: str = setting("odom", "`nav_msgs/Odometry`, with x forward, y left and z up")
    offset: Offset = Offset()
    twist_frame: Literal["body", "world"] = setting(
        "body", "The twist's frame: the child frame, as ROS specifies, or the header's"
    )
    twist_from_poses: bool = setting(
        False, "Ignore the twist, and derive the motion from the poses"
    )
    max_gap: float = setting(0.3, "Longest gap to interpolate across", "s", (0.01, 5))
    max_jump: float = setting(
        1.0, "A longer unexplained step in position is a localisation jump", "m", (0.05, 1000)
    )
    max_twist_error: float = setting(
        1.0, "How far twist and poses may disagree, on top of 10% of the speed", "m/s", (0.1, 1000)
    )


class AccelerationSettings(Section):
    topic: str = setting(
        "acceleration",
        "`AccelWithCovarianceStamped` at the odometry's point, in its child frame, without "
        "gravity and with the centripetal part. Optional",
    )
    window: float = setting(
        0.4, "Odometry used to derive it otherwise: longer is smoother but later", "s", (0.05, 1)
    )


class RouteSettings(Section):
    topic: str = setting("route", "`nav_msgs/Path` along the lanes' centre. Optional")
    max_distance: float = setting(
        10.0, "Further from the route than this, there is no plan", "m", (1, 1000)
    )
    stop_at_end: bool = setting(True, "Come to rest at its end. Switch it off for a loop")


class StopLineSettings(Section):
    topic: str = setting("stop_lines", "`geometry_msgs/PoseArray`, in a fixed frame. Optional")


class CommandSettings(Section):
    topic: str = setting("command", "`std_msgs/String`; wins over the route. Optional")
    timeout: float = setting(2.0, "A command expires unless it is repeated", "s", _DURATION)


class TransformSettings(Section):
    topic: str = setting("tf", "Moving transforms. Optional")
    static_topic: str = setting("tf_static", "Fixed transforms. Optional")


class RigSettings(Section):
    as_trained: bool = setting(
        False, "Declares that cameras without calibration are the checkpoint's own"
    )
    tolerance: float = setting(
        2.0, "A camera whose rays are all this near the training camera's is not warped", "deg",
        (0, 20),
    )  # fmt: skip
    min_coverage: float = setting(
        0.6, "A camera that sees less of the training camera's view is refused", bounds=(0.05, 1)
    )


class Checks(Section):
    """Each is for switching off on a test bench."""

    blank: bool = setting(True, "Refuse a picture that is white, black, covered or only noise")
    frozen: bool = setting(True, "Refuse a picture that stays while the car moves")
    duplicate: bool = setting(True, "Refuse one camera on two topics")
    alternating: bool = setting(True, "Refuse two cameras on one topic")
    swapped: bool = setting(True, "Refuse an image whose frame or name is another camera's")
    colour: bool = setting(True, "Refuse a colour camera that its driver compresses to grey")
    calibration: bool = setting(True, "Refuse a lens whose centre or focal length cannot be right")
    ned: bool = setting(True, "Convert odometry whose frames say NED or FRD, or else refuse it")
    covariance: bool = setting(True, "Refuse odometry whose covariance says that it is lost")
    reversing: bool = setting(True, "Refuse to plan while the car backs")
    two_sources: bool = setting(True, "Refuse odometry that two publishers disagree on")
    stuck_odometry: bool = setting(True, "Refuse odometry that is at rest while all pictures move")
    acceleration: bool = setting(True, "Ignore an acceleration topic that the odometry contradicts")


class GuardSettings(Section):
    max_speed: float = setting(
        60.0, "Faster candidates are discarded. This is no speed limit", "m/s", (0.1, 1000)
    )
    max_reverse_speed: float = setting(2.0, "The same, backwards", "m/s", (0, 1000))
    max_reverse_distance: float = setting(
        0.5,
        "The same for backing further; less than this is driven as a standstill",
        "m",
        (0, 1000),
    )
    max_acceleration: float = setting(
        12.0, "The same for speeding up or braking, counted from the car's speed", "m/s²",
        (0.1, 1000),
    )  # fmt: skip
    max_lateral_acceleration: float = setting(12.0, "The same for cornering", "m/s²", (0.1, 1000))
    min_turn_radius: float = setting(2.5, "The same for tighter turns", "m", (0.01, 100))
    max_sideways_speed: float = setting(
        2.0, "The same for sliding across the heading, on top of 10% of the speed", "m/s",
        (0.1, 1000),
    )  # fmt: skip
    collision_threshold: float = setting(
        0.5, "A choice whose collision sub-score is lower is flagged", bounds=(0, 1)
    )
    crawl_speed: float = setting(1.5, "A choice that is slower on average crawls", "m/s", (0, 20))
    crawl_time: float = setting(8.0, "How long a needless crawl lasts unreported", "s", _DURATION)


class MarkerSettings(Section):
    color_by: Literal[
        "total", "collision", "drivable_area", "direction", "ttc", "progress", "comfort"
    ] = setting("total", "What colours the candidates", live=True)


class ViewSettings(Section):
    attention: bool = setting(
        False, "Show where the network looked. It runs the encoder a second time", live=True
    )


class AutowareSettings(Section):
    braking: float = setting(2.5, "Deceleration of a withdrawal's trajectory", "m/s²", (0.5, 10))


class Vehicle(Section):
    wheelbase: float = setting(3.089, "Between the axles", "m", (0.1, 20))
    width: float = setting(2.297, "Of the footprint", "m", (0.1, 5))
    front: float = setting(4.049, "From the rear axle to the front bumper", "m", (0.1, 30))
    rear: float = setting(1.127, "From the rear axle to the rear bumper", "m", (0, 10))


class FollowerSettings(Section):
    max_speed: float = setting(30.0, "`drivor follow` never commands more", "m/s", (0, 100))
    max_acceleration: float = setting(2.5, "The same for speeding up", "m/s²", (0.1, 20))
    max_deceleration: float = setting(6.0, "The same for braking", "m/s²", (0.1, 20))
    max_lateral_acceleration: float = setting(6.0, "The same for cornering", "m/s²", (0.1, 20))
    max_steering: float = setting(0.6, "The same for the front wheels' angle", "rad", (0.01, 1.5))
    max_steering_rate: float = setting(0.8, "The same for turning them", "rad/s", (0.01, 20))
    braking: float = setting(2.5, "After a fault, unless the path needs more", "m/s²", (0.1, 20))
    speed_delay: float = setting(0.5, "How far the vehicle's speed lags its command", "s", (0, 2))
    steering_delay: float = setting(0.15, "The same for its steering", "s", (0, 1))
    look_ahead: float = setting(2.0, "To the point that is steered for, at rest", "m", (0.1, 50))
    look_ahead_time: float = setting(0.3, "That grows with the speed by so much", "s", (0, 5))
    max_deviation: float = setting(2.0, "Further from the path, it brakes", "m", (0.05, 50))
    odometry_timeout: float = setting(0.3, "With older odometry, it brakes", "s", _DURATION)


class ObjectSettings(Section):
    topic: str = setting(
        "", "For evaluation and training: other road users. Empty finds the topic by its type"
    )


class MapSettings(Section):
    file: str = setting("", "For evaluation and training: GeoJSON or Lanelet2 (`.osm`)")
    topic: str = setting("map/geojson", "Without a file: GeoJSON in a `std_msgs/String`")
    frame: str = setting("map", "The map's frame; empty means the odometry's")
    projection: str = setting(
        "", "For a map in latitudes and longitudes: `utm`, `mgrs`, or its origin as 'LAT LON'"
    )

    @field_validator("projection")
    @classmethod
    def _check_projection(cls, text: str) -> str:
        if not re.fullmatch(r"|utm|mgrs|-?\d+(\.\d*)? -?\d+(\.\d*)?", text):
            raise ValueError("use utm, mgrs, or two numbers such as '48.1 11.6'")
        return text


class Settings(Section):
    checkpoint: str = setting("nav1", "A file, or a name from `drivor weights list`")
    device: str = setting("auto", "`auto`, `cpu`, `cuda` or `cuda:N`")
    precision: Literal["auto", "fp32", "fp16", "bf16"] = setting(
        "auto", "The encoder's; `auto` is the fastest that agrees with fp32"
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
    search: bool = setting(False, "Search around the best candidate with the scorer", live=True)
    speed_limit: float = setting(
        60.0,
        "Never plan faster; 0 brings the car to rest and holds it",
        "m/s",
        (0, 1000),
        live=True,
    )
    max_plan_age: float = setting(
        0.5, "A plan whose images are older is withdrawn, or not published", "s", _DURATION
    )
    input_timeout: float = setting(
        0.5, "An input that is silent so long has stopped", "s", _DURATION
    )
    inference_timeout: float = setting(
        60.0, "A frame that takes so long, on a steady clock, has hung", "s", _DURATION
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
    command: CommandSettings = CommandSettings()
    tf: TransformSettings = TransformSettings()
    rig: RigSettings = RigSettings()
    checks: Checks = Checks()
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
            if value != defaults[name] or is_choice_setting(name)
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

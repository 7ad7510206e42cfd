"""The inputs by role: each one's topic and message types."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from drivor_ros.errors import SettingsError
from drivor_ros.settings.cameras import TRANSPORTS
from drivor_ros.settings.schema import Settings

RAW_TYPE, COMPRESSED_TYPE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
FFMPEG_TYPE = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE_VIDEO_TYPE = "foxglove_msgs/msg/CompressedVideo"
IMAGE_TYPES = (RAW_TYPE, COMPRESSED_TYPE, FFMPEG_TYPE, FOXGLOVE_VIDEO_TYPE)
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
ACCELERATION_TYPE = "geometry_msgs/msg/AccelWithCovarianceStamped"
ROUTE_TYPE = "nav_msgs/msg/Path"
LANELET_ROUTE_TYPE = "autoware_planning_msgs/msg/LaneletRoute"
GOAL_TYPE = "geometry_msgs/msg/PoseStamped"
MAP_TYPE = "std_msgs/msg/String"
OBJECTS_TYPE, SIGNALS_TYPE = "drivor_ros/msg/Objects", "drivor_ros/msg/Signals"
OBJECT_TYPES = (
    OBJECTS_TYPE,
    "vision_msgs/msg/Detection3DArray",
    *(
        f"{package}_perception_msgs/msg/{kind}Objects"
        for package in ("autoware", "autoware_auto")
        for kind in ("Tracked", "Predicted")
    ),
)
SPEED_LIMIT_TYPES = tuple(
    f"{package}_planning_msgs/msg/VelocityLimit" for package in ("autoware_internal", "tier4")
)
SIGNAL_TYPES = (SIGNALS_TYPE, "autoware_perception_msgs/msg/TrafficLightGroupArray")
STOP_LINES_TYPE = "geometry_msgs/msg/PoseArray"
COMMAND_TYPE = "std_msgs/msg/String"
TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
ODOMETRY = "odometry"
INFO_SUFFIX = "_info"


@dataclass(frozen=True)
class Channel:
    role: str
    topic: str
    types: tuple[str, ...]
    required: bool = False

    def full_name(self, namespace: str = "") -> str:
        return self.topic if self.topic.startswith("/") else f"{namespace.rstrip('/')}/{self.topic}"

    def find(self, topics: Collection[str], namespace: str = "") -> str | None:
        """Its full name among `topics`, whatever the type."""
        name = self.full_name(namespace)
        return next((each for each in (name, *self.transports(name)) if each in topics), None)

    def transports(self, name: str) -> list[str]:
        """The topics beneath `name` on which image_transport would publish it."""
        return [f"{name}/{each}" for each in TRANSPORTS] if self.types == IMAGE_TYPES else []


def channels(settings: Settings, cameras: Sequence[str]) -> list[Channel]:
    """Small messages come first: ROS serves subscriptions in this order."""
    every = [
        Channel("tf_static", settings.tf.static_topic, TF_TYPES),
        Channel("tf", settings.tf.topic, TF_TYPES),
        Channel("map", "" if settings.map.file else settings.map.topic, (MAP_TYPE,)),
        Channel("route", settings.route.topic, (ROUTE_TYPE, LANELET_ROUTE_TYPE)),
        Channel("goal", settings.goal.topic, (GOAL_TYPE,)),
        Channel("signals", settings.signals.topic, SIGNAL_TYPES),
        Channel("stop_lines", settings.stop_lines.topic, (STOP_LINES_TYPE,)),
        Channel("speed_limit", settings.autoware.speed_limit_topic, SPEED_LIMIT_TYPES),
        Channel("command", settings.command.topic, (COMMAND_TYPE,)),
        Channel("acceleration", settings.acceleration.topic, (ACCELERATION_TYPE,)),
        *(
            Channel(name + INFO_SUFFIX, settings.cameras[name].calibration_topic, (INFO_TYPE,))
            for name in cameras
            if not settings.cameras[name].info_file
        ),
        Channel(ODOMETRY, settings.odometry.topic, (ODOMETRY_TYPE,), required=True),
        Channel("objects", settings.objects.topic, OBJECT_TYPES, bool(settings.objects.topic)),
        *(Channel(n, settings.cameras[n].topic, IMAGE_TYPES, required=True) for n in cameras),
    ]
    roles: dict[str, str] = {}
    for channel in every:
        if channel.required and not channel.topic:
            raise SettingsError(f"the topic for {channel.role} is empty")
        other = roles.setdefault(channel.topic.lstrip("/"), channel.role)
        if channel.required and other != channel.role:
            raise SettingsError(f"{other} and {channel.role} share the topic {channel.topic}")
    # Image topics side by side derive one camera_info, which can describe only one of them.
    infos = [channel.topic for channel in every if channel.types == (INFO_TYPE,)]
    shared = {name for name in cameras if infos.count(settings.cameras[name].calibration_topic) > 1}
    ambiguous = {name + INFO_SUFFIX for name in shared if not settings.cameras[name].info_topic}
    return [channel for channel in every if channel.topic and channel.role not in ambiguous]

"""The wire layout of the messages that rosbags does not know."""

_VISION, _AUTOWARE = "vision_msgs/msg/", "autoware_perception_msgs/msg/"
_PLANNING = "autoware_planning_msgs/msg/"
_INTERNAL = "autoware_internal_planning_msgs/msg/"
_OBJECT = (
    "unique_identifier_msgs/UUID object_id; float32 existence_probability; "
    "ObjectClassification[] classification; {}ObjectKinematics kinematics; Shape shape"
)
_MOTION = (
    "geometry_msgs/PoseWithCovariance {0}pose_with_covariance; "
    "geometry_msgs/TwistWithCovariance {0}twist_with_covariance; "
    "geometry_msgs/AccelWithCovariance {0}acceleration_with_covariance; "
)

EXTRA_DEFINITIONS = {
    _VISION + "ObjectHypothesis": "string class_id; float64 score",
    _VISION + "ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose"
    ),
    _VISION + "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    _VISION + "Detection3D": (
        "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox3D bbox; string id"
    ),
    _VISION + "Detection3DArray": "std_msgs/Header header; Detection3D[] detections",
    _AUTOWARE + "ObjectClassification": "uint8 label; float32 probability",
    _AUTOWARE
    + "Shape": "uint8 type; geometry_msgs/Polygon footprint; geometry_msgs/Vector3 dimensions",
    _AUTOWARE + "PredictedPath": (
        "geometry_msgs/Pose[] path; builtin_interfaces/Duration time_step; float32 confidence"
    ),
    _AUTOWARE + "TrackedObjectKinematics": (
        _MOTION.format("") + "uint8 orientation_availability; bool is_stationary"
    ),
    _AUTOWARE + "PredictedObjectKinematics": _MOTION.format("initial_")
    + "PredictedPath[] predicted_paths",
    _AUTOWARE + "TrackedObject": _OBJECT.format("Tracked"),
    _AUTOWARE + "PredictedObject": _OBJECT.format("Predicted"),
    _AUTOWARE + "TrackedObjects": "std_msgs/Header header; TrackedObject[] objects",
    _AUTOWARE + "PredictedObjects": "std_msgs/Header header; PredictedObject[] objects",
    _AUTOWARE + "TrafficLightElement": "uint8 color; uint8 shape; uint8 status; float32 confidence",
    _AUTOWARE + "PredictedTrafficLightState": (
        "builtin_interfaces/Time predicted_stamp; TrafficLightElement[] simultaneous_elements; "
        "float32 reliability; string information_source"
    ),
    _AUTOWARE + "TrafficLightGroup": (
        "int64 traffic_light_group_id; TrafficLightElement[] elements; "
        "PredictedTrafficLightState[] predictions"
    ),
    _AUTOWARE + "TrafficLightGroupArray": (
        "builtin_interfaces/Time stamp; TrafficLightGroup[] traffic_light_groups"
    ),
    _PLANNING + "LaneletPrimitive": "int64 id; string primitive_type",
    _PLANNING + "LaneletSegment": (
        "LaneletPrimitive preferred_primitive; LaneletPrimitive[] primitives"
    ),
    _PLANNING + "LaneletRoute": (
        "std_msgs/Header header; geometry_msgs/Pose start_pose; geometry_msgs/Pose goal_pose; "
        "LaneletSegment[] segments; unique_identifier_msgs/UUID uuid; bool allow_modification"
    ),
    _PLANNING + "TrajectoryPoint": (
        "builtin_interfaces/Duration time_from_start; geometry_msgs/Pose pose; "
        "float32 longitudinal_velocity_mps; float32 lateral_velocity_mps; "
        "float32 acceleration_mps2; float32 heading_rate_rps; float32 front_wheel_angle_rad; "
        "float32 rear_wheel_angle_rad"
    ),
    _PLANNING + "Trajectory": "std_msgs/Header header; TrajectoryPoint[] points",
    _INTERNAL + "VelocityLimitConstraints": (
        "float32 max_acceleration; float32 min_acceleration; float32 max_jerk; float32 min_jerk"
    ),
    _INTERNAL + "VelocityLimit": (
        "builtin_interfaces/Time stamp; float32 max_velocity; bool use_constraints; "
        "VelocityLimitConstraints constraints; string sender"
    ),
    # Our own too, since a pip install has no message files.
    "drivor_ros/msg/Object": (
        "string id; uint8 kind; geometry_msgs/Pose pose; geometry_msgs/Vector3 size; "
        "bool has_velocity; geometry_msgs/Vector3 velocity"
    ),
    "drivor_ros/msg/Objects": "std_msgs/Header header; Object[] objects",
    "drivor_ros/msg/Candidate": (
        "float64[8] x; float64[8] y; float64[8] heading; float64[6] sub_scores; float64 total; "
        "string discarded; string slowed_by; string object; string unheeded"
    ),
    "drivor_ros/msg/Timing": "string stage; float64 seconds",
    "drivor_ros/msg/Plan": (
        "std_msgs/Header header; geometry_msgs/Pose origin; Candidate[] candidates; "
        "int32 selected; string selected_by; bool last_is_searched; string withdrawn; "
        "bool collision_likely; float64[] speeds; float64[] accelerations; string style; "
        "float64[6] weights; string command; string command_source; "
        "geometry_msgs/Vector3 ego_velocity; geometry_msgs/Vector3 ego_acceleration; "
        "Timing[] timings; string checkpoint; string checkpoint_sha256; string slowed_by; "
        "float64[] distances; float64 stop_distance"
    ),
    "drivor_ros/msg/Signal": "string id; uint8 color; uint8 arrow",
    "drivor_ros/msg/Signals": "Signal[] signals",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header; int32 width; int32 height; string encoding; uint64 pts; "
        "uint8 flags; bool is_bigendian; uint8[] data"
    ),
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp; string frame_id; uint8[] data; string format"
    ),
}

# As these were before they gained a field. A bag without definitions may hold either.
EARLIER_DEFINITIONS = {
    _AUTOWARE + "TrafficLightGroup": "int64 traffic_light_group_id; TrafficLightElement[] elements",
    _INTERNAL + "VelocityLimitConstraints": (
        "float32 min_acceleration; float32 max_jerk; float32 min_jerk"
    ),
}
WITH_EARLIER_LAYOUTS = (_AUTOWARE + "TrafficLightGroupArray", _INTERNAL + "VelocityLimit")

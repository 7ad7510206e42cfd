"""Every reason for a warning or a missing plan, each with its remedy."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum

from drivor_ros.errors import InputError


class Severity(IntEnum):
    """The numbers are those of `diagnostic_msgs/DiagnosticStatus`."""

    OK = 0
    WARN = 1
    ERROR = 2


class Cause(Enum):
    def __init__(self, severity: Severity, title: str, remedy: str, check: str = "") -> None:
        """`check` is the setting, among `checks`, that switches this one off."""
        self.severity = severity
        self.title = title
        self.remedy = remedy
        if check:
            self.remedy += f" For a bench test, set `checks.{check}` to false."

    # Why there is no plan.
    STARTING = (
        Severity.WARN,
        "Starting",
        "Wait: the first start downloads, compiles and checks the network.",
    )
    FIRST_FRAME = (Severity.WARN, "No plan yet", "Wait for the network to finish a frame.")
    NO_INPUT = (
        Severity.ERROR,
        "No input yet",
        "Start its driver, or correct the topic; `drivor doctor` finds topics.",
    )
    INPUT_STOPPED = (
        Severity.ERROR,
        "Input stopped",
        "Check its driver: a repeated stamp counts as silence. For a slow input, raise "
        "`input_timeout`.",
    )
    NO_TOPIC = (Severity.ERROR, "No such topic", "Name the right one in the config.")
    WRONG_TYPE = (Severity.ERROR, "Wrong message type", "Correct the topic in the config.")
    OUT_OF_STEP = (
        Severity.ERROR,
        "Inputs out of step",
        "Stamp all sensors from one clock, set `cameras.*.time_offset`, or raise `sync.tolerance`.",
    )
    FUTURE_STAMP = (
        Severity.ERROR,
        "Stamp from the future",
        "Synchronise the clocks, or set `cameras.*.time_offset`, which `drivor doctor` measures. "
        "With `use_sim_time`, something must publish /clock.",
    )
    OLD_STAMP = (
        Severity.ERROR,
        "Old stamps",
        "For a bag or a simulator, set `use_sim_time` and publish /clock. On a vehicle, "
        "synchronise the clocks or set `cameras.*.time_offset`, and check the camera's delay.",
    )
    TIME_WENT_BACK = (Severity.WARN, "Time went back", "Planning resumes by itself.")
    BAD_IMAGE = (Severity.ERROR, "Image refused", "Check that camera's driver and encoding.")
    VIDEO_INTERRUPTED = (
        Severity.ERROR,
        "Video interrupted",
        "Planning resumes at the next keyframe. Publish reliably, with several keyframes a second.",
    )
    COLOUR_LOST = (
        Severity.ERROR,
        "Colour lost in compression",
        "image_transport turns Bayer and YUV images grey in JPEG. Have the driver publish rgb8 or "
        "bgr8, set its transport's format to png, or use the raw topic.",
        "colour",
    )
    BLANK_IMAGE = (
        Severity.ERROR,
        "Camera sees nothing",
        "Check its lens cap, exposure, cable and decoder.",
        "blank",
    )
    FROZEN_IMAGE = (Severity.ERROR, "Camera frozen", "Restart its driver.", "frozen")
    DUPLICATE_CAMERA = (
        Severity.ERROR,
        "Same camera twice",
        "Give each driver its own device, and check the remappings.",
        "duplicate",
    )
    ALTERNATING_CAMERAS = (
        Severity.ERROR,
        "Two cameras on one topic",
        "Give each driver its own topic; `ros2 topic info -v` lists the publishers.",
        "alternating",
    )
    SWAPPED_CAMERAS = (
        Severity.ERROR,
        "Cameras swapped",
        "Correct the topics in the config. If the names are right and TF is mirrored, as in "
        "Autoware's CARLA kit, go by the names and set `cameras.*.rpy_degrees`.",
        "swapped",
    )
    IMPLAUSIBLE_LENS = (
        Severity.ERROR,
        "Calibration implausible",
        "K must be in pixels of the CameraInfo's own width and height, before any binning. "
        "Calibrate again, or correct that size.",
        "calibration",
    )
    NARROW_LENS = (
        Severity.ERROR,
        "Lens too narrow",
        "Fit a wider one, or train on this one. `rig.min_coverage` is the limit.",
    )
    BODY_AXES = (
        Severity.ERROR,
        "Camera frame not optical",
        "Stamp the image and its CameraInfo with the optical frame (z forward, x right), or set "
        "the camera's `rpy_degrees`.",
    )
    UNCALIBRATED = (
        Severity.ERROR,
        "Camera not calibrated",
        "The node publishes no path until it is. Give the lens as CameraInfo or as "
        "`cameras.*.info_file`, and the mounting on /tf_static or as `cameras.*.rpy_degrees`. If "
        "these are the very cameras that the checkpoint was trained on, set `rig.as_trained` to "
        "true.",
    )
    BAD_CALIBRATION = (
        Severity.ERROR,
        "Calibration refused",
        "Publish a CameraInfo that describes this image.",
    )
    LOW_COVERAGE = (
        Severity.ERROR,
        "Camera looks elsewhere",
        "Check for swapped topics, and its mounting in TF or `rpy_degrees`. `rig.min_coverage` is "
        "the limit.",
    )
    BAD_ODOMETRY = (Severity.ERROR, "Odometry refused", "Check the localisation.")
    NED_ODOMETRY = (
        Severity.ERROR,
        "Odometry in NED",
        "Publish it with z up and y left, or name its frames as REP 103 does, such as odom_ned "
        "and base_link_frd: those are converted.",
        "ned",
    )
    LOCALISATION_LOST = (
        Severity.ERROR,
        "Localisation lost",
        "Initialise it again. A source that does not know its covariance must send 0 or -1.",
        "covariance",
    )
    REVERSING = (
        Severity.ERROR,
        "The car is reversing",
        "The network drives forwards only. If the car is not, the odometry's x axis is backwards.",
        "reversing",
    )
    TWO_ODOMETRIES = (
        Severity.ERROR,
        "Two publishers of odometry",
        "Stop one, or give it its own topic; `ros2 topic info -v` lists them.",
        "two_sources",
    )
    STUCK_ODOMETRY = (
        Severity.ERROR,
        "Odometry frozen",
        "Restart the localisation.",
        "stuck_odometry",
    )
    NO_TWIST = (
        Severity.ERROR,
        "Odometry without a twist",
        "Set `odometry.twist_from_poses` to true.",
    )
    ODOMETRY_GAP = (
        Severity.ERROR,
        "No odometry at the capture time",
        "Publish it at 10 Hz or more, or raise `odometry.max_gap`.",
    )
    TWIST_FRAME = (
        Severity.ERROR,
        "Twist in another frame",
        "Declare it with `odometry.twist_frame`.",
    )
    TWIST_MISMATCH = (
        Severity.ERROR,
        "Twist disagrees with the poses",
        "Fill in linear and angular twist, in m/s and rad/s, with x forward; check "
        "`odometry.twist_frame` and `odometry.offset.x`; or set `odometry.twist_from_poses`.",
    )
    LOCALISATION_JUMP = (
        Severity.WARN,
        "Localisation jumped",
        "Planning resumes by itself. If it recurs, use a continuous odometry frame.",
    )
    BAD_ROUTE = (
        Severity.ERROR,
        "Route refused",
        "Publish a route that passes the car, in the odometry's frame or one that TF links to "
        "it. An empty path clears the route.",
    )
    BAD_GOAL = (
        Severity.ERROR,
        "Goal refused",
        "Give another, on a lane and pointing along it. An empty route clears it.",
    )
    BAD_MAP = (Severity.ERROR, "Map refused", "Publish a corrected one, or set `map.file`.")
    MAP_UNPLACED = (
        Severity.ERROR,
        "Map not placed",
        "No path is published until TF links it to the odometry. Check `map.frame`.",
    )
    BAD_SPEED_LIMIT = (Severity.ERROR, "Speed limit refused", "Publish one of 0 m/s or more.")
    BAD_OBJECTS = (
        Severity.ERROR,
        "Objects refused",
        "Check the tracker, and that TF links its frame to the odometry's or to the car.",
    )
    BAD_STOP_LINES = (
        Severity.ERROR,
        "Stop lines refused",
        "Publish them in the odometry's frame, or a fixed one that TF links to it. An empty array "
        "clears them.",
    )
    TOO_SLOW = (
        Severity.ERROR,
        "Plan too old",
        "The `network` status says what it runs on, and why a GPU is not used. Play bags with "
        "`drivor replay`; or, off the road, raise `max_plan_age`.",
    )
    PLAN_EXPIRED = (
        Severity.ERROR,
        "No fresh plan",
        "`max_plan_age` must exceed the camera's period plus the latency.",
    )
    INFERENCE_FAILED = (
        Severity.ERROR,
        "Inference failed",
        "The next frame is tried. If it recurs, check the device's memory and restart the node.",
    )
    INFERENCE_HUNG = (
        Severity.ERROR,
        "Inference hangs",
        "Check the device and restart the node; on a very slow one, raise `inference_timeout`.",
    )
    NO_CANDIDATE = (
        Severity.ERROR,
        "No drivable candidate",
        "Check the camera view, the speed and the checkpoint; the limits are `guard.*`.",
    )
    SUPERSEDED = (
        Severity.WARN,
        "Frame skipped",
        "None needed: the newest complete set is always the one planned on.",
    )
    SHUTDOWN = (Severity.ERROR, "Shutting down", "Start the node again.")

    # What is wrong although there is a plan.
    COLLISION_LIKELY = (Severity.ERROR, "Collision likely", "Take over, or stop the vehicle.")
    ALL_VETOED = (
        Severity.ERROR,
        "Emergency braking",
        "The rules vetoed every candidate, so the plan brakes hard along the least bad. Take over.",
    )
    TRAJECTORY_TAKEN = (
        Severity.ERROR,
        "Another planner publishes the trajectory",
        "None is published until that has stopped; `ros2 topic info -v` names it.",
    )
    NO_SIGNALS = (
        Severity.WARN,
        "Signals are not obeyed",
        "Publish their states on `signals.topic`.",
    )
    GOAL_IGNORED = (Severity.WARN, "Goal ignored", "Give a map, or publish a route.")
    MAP_INCOMPLETE = (Severity.WARN, "Map incomplete", "Mend those elements in the map's file.")
    CRAWLING = (
        Severity.WARN,
        "Crawling",
        "If the way is clear, raise `weights.progress` or lower the safety weights.",
    )
    OFF_THE_MAP = (
        Severity.WARN,
        "The drive leaves the map",
        "Check that it is this place's map, and `map.frame` and `map.projection`.",
    )
    NO_INTENT = (
        Severity.WARN,
        "No route or command",
        "Publish a route or a command, or the car will not turn at junctions.",
    )
    COMMAND_EXPIRED = (
        Severity.WARN,
        "Command expired",
        "Repeat a command within `command.timeout` for as long as it holds.",
    )
    BAD_COMMAND = (Severity.WARN, "Command refused", "The last valid one holds until it expires.")
    ODOMETRY_IN_DOUBT = (
        Severity.WARN,
        "Odometry may be frozen",
        "If this is not passing traffic, restart the localisation.",
        "stuck_odometry",
    )
    OFF_THE_AXLE = (
        Severity.WARN,
        "Odometry not at the rear axle",
        "Set `odometry.offset.x`.",
    )
    MOUNTED_ELSEWHERE = (
        Severity.WARN,
        "Camera mounted elsewhere",
        "No warp can move a camera: remount it, or fine-tune on your rig.",
    )
    FRAMES_LOST = (
        Severity.WARN,
        "Frames are being lost",
        "Start the camera's driver with FASTRTPS_DEFAULT_PROFILES_FILE (from Kilted, "
        "FASTDDS_DEFAULT_PROFILES_FILE) set to this package's config/fastdds.xml, and with "
        "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456; or publish reliably.",
    )
    ACCELERATION_UNUSED = (
        Severity.WARN,
        "Acceleration topic not used",
        "It is derived from odometry meanwhile. Check its publisher.",
        "acceleration",
    )
    SIMULATOR_ONLY = (
        Severity.WARN,
        "For the simulator only",
        "Never drive a real vehicle with it: choose another `checkpoint`.",
    )
    SLOWER_MODE = (
        Severity.WARN,
        "Running in a slower mode",
        "Plans are right, but take longer.",
    )
    GPU_UNUSED = (
        Severity.WARN,
        "GPU not used",
        "The processor plans meanwhile, far more slowly. `device: cpu` accepts that.",
    )

    # Why the follower brakes, or cannot be engaged.
    NO_PATH = (
        Severity.ERROR,
        "No fresh path",
        "See the planner's diagnostics. The follower accepts paths up to `max_plan_age`.",
    )
    BAD_PATH = (
        Severity.ERROR,
        "Path refused",
        "Give the planner and the follower the same odometry and config.",
    )
    STALE_ODOMETRY = (
        Severity.ERROR,
        "No fresh odometry",
        "Check the localisation, `odometry.topic` and `use_sim_time`.",
    )
    HOLDING = (
        Severity.ERROR,
        "Holding after a fault",
        "Once that is mended, call the follower's `engage` service again.",
    )

    # What keeps a recorded frame from being scored.
    NO_TRANSFORM = (
        Severity.WARN,
        "Frames not linked",
        "Record /tf and /tf_static.",
    )
    SPARSE_OBJECTS = (
        Severity.WARN,
        "Objects missing",
        "Collision, TTC and PDMS need objects at 2 Hz or more, and are absent meanwhile.",
    )


@dataclass(frozen=True)
class Problem:
    cause: Cause
    detail: str

    def __str__(self) -> str:
        return f"{self.cause.title}: {self.detail}. {self.cause.remedy}"


def combined(problems: Iterable[Problem]) -> list[Problem]:
    """One for each cause, with the details of all."""
    details: dict[Cause, list[str]] = {}
    for problem in problems:
        details.setdefault(problem.cause, []).append(problem.detail)
    return [Problem(cause, "; ".join(dict.fromkeys(each))) for cause, each in details.items()]


class Refusal(InputError):
    """Raised where a frame cannot be planned on."""

    def __init__(self, cause: Cause, detail: str) -> None:
        self.problem = Problem(cause, detail)
        super().__init__(str(self.problem))

    @classmethod
    def of(cls, problem: Problem) -> "Refusal":
        return cls(problem.cause, problem.detail)

"""The groups of settings, such as `odometry.*`, besides the weights and the cameras."""

import re
from typing import Literal

from pydantic import field_validator

from drivor_ros.settings.section import Section, setting

DURATION = (0.01, 1e10)  # [s] the top switches a limit off


class SyncSettings(Section):
    tolerance: float = setting(
        0.06, "Largest difference between a camera's stamp and the front camera's", "s", (0, 1)
    )
    max_future: float = setting(
        0.25, "Stamps further ahead of ROS time than this are refused", "s", DURATION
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
    topic: str = setting(
        "route",
        "`nav_msgs/Path` along the lanes' centre, or Autoware's `LaneletRoute`. Optional",
    )
    max_distance: float = setting(
        10.0, "Further from the route than this, there is no plan", "m", (1, 1000)
    )
    least_turn: float = setting(
        0.0,
        "A gentler bend gives the command `straight`. 0 is NAVSIM's rule, in which any bend counts",
        "degrees in 16 m",
        (0, 90),
    )
    stop_at_end: bool = setting(True, "Come to rest at its end. Switch it off for a loop")


class StopLineSettings(Section):
    topic: str = setting("stop_lines", "`geometry_msgs/PoseArray`, in a fixed frame. Optional")


class GoalSettings(Section):
    topic: str = setting(
        "goal_pose", "`geometry_msgs/PoseStamped`; a map gives the route. Optional"
    )


class SignalSettings(Section):
    topic: str = setting(
        "signals", "`drivor_ros/Signals`, or Autoware's `TrafficLightGroupArray`. Optional"
    )


class RuleSettings(Section):
    enforce: bool = setting(
        True,
        "If false, the rules only report what they would have done, except the guard, "
        "`speed_limit` and stop lines",
    )
    likely_collision: bool = setting(
        True, "Brake while no candidate reaches `guard.collision_threshold`"
    )


class CommandSettings(Section):
    topic: str = setting("command", "`std_msgs/String`; wins over the route. Optional")
    timeout: float = setting(2.0, "A command expires unless it is repeated", "s", DURATION)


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
    crawl_time: float = setting(8.0, "How long a needless crawl lasts unreported", "s", DURATION)


class MarkerSettings(Section):
    color_by: Literal[
        "total", "collision", "drivable_area", "direction", "ttc", "progress", "comfort"
    ] = setting("total", "What colours the candidates", live=True)


class ViewSettings(Section):
    attention: bool = setting(
        False, "Show where the network looked. It runs the encoder a second time", live=True
    )


class AutowareSettings(Section):
    trajectory_topic: str = setting(
        "~/trajectory", "Naming the topic that Autoware's controller follows hands it the wheel"
    )
    speed_limit_topic: str = setting(
        "", "Autoware's `VelocityLimit`; the lower of it and `speed_limit` holds. Optional"
    )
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
    odometry_timeout: float = setting(0.3, "With older odometry, it brakes", "s", DURATION)


class ObjectSettings(Section):
    topic: str = setting(
        "",
        "Other road users. They affect driving only if this names their topic; otherwise scoring "
        "and training find it by its type",
    )
    timeout: float = setting(1.0, "With older objects, there is no plan", "s", DURATION)


class MapSettings(Section):
    file: str = setting("", "GeoJSON or Lanelet2 (`.osm`). Optional")
    topic: str = setting("map/geojson", "Without a file: GeoJSON in a `std_msgs/String`. Optional")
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

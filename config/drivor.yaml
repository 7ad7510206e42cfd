# Every setting, at its default. Copy this file, or list only what you change.
# The settings that are commented out follow the checkpoint unless you give them.
/**:
  ros__parameters:
    config_version: 1
    # A file, or a name from drivor weights list
    checkpoint: "nav1"
    # auto, cpu, cuda or cuda:N
    device: "auto"
    # The encoder's; auto is the fastest that agrees with fp32
    precision: "auto"
    # The most cores to use; 0 is all, or OMP_NUM_THREADS
    threads: 0
    # Sets all six weights: balanced, cautious, comfortable, assertive, navsim_v1, navsim_v2 or
    # custom (live)
    # style: "balanced"
    # Weight of causing no collision (safety) (live)
    # weights.collision: 1.0
    # Weight of staying on the road (legality) (live)
    # weights.drivable_area: 1.0
    # Weight of driving with the traffic's direction (legality) (live)
    # weights.direction: 1.0
    # Weight of keeping time to collision (safety margin) (live)
    # weights.ttc: 5.0
    # Weight of advancing along the route (progress, efficiency) (live)
    # weights.progress: 5.0
    # Weight of low acceleration and jerk (comfort) (live)
    # weights.comfort: 2.0
    # What a candidate's total loses for departing from the previous plan [1/m²] (live)
    # steadiness: 0.0
    # With a map, what a candidate's total loses for lying further from the lane's centre than
    # others of its pace [1/m] (live)
    # lane_keeping: 0.0
    # Search around the best candidate with the scorer (live)
    # search: false
    # Never plan faster; 0 brings the car to rest and holds it [m/s] (live)
    speed_limit: 60.0
    # The least time behind a tracked object ahead [s] (live)
    time_gap: 1.0
    # A plan whose images are older is withdrawn, or not published [s]
    max_plan_age: 0.5
    # An input that is silent so long has stopped [s]
    input_timeout: 0.5
    # A frame that takes so long, on a steady clock, has hung [s]
    inference_timeout: 60.0
    # Without a route or a command: left, straight, right, unknown
    default_command: "straight"
    cameras:
      front:
        # Images or video; TOPIC/compressed, /ffmpeg and /foxglove are found too
        topic: "camera/front/image"
        # CameraInfo; empty means camera_info beside the image topic
        info_topic: ""
        # A YAML file from camera_calibration, in place of that topic
        info_file: ""
        # Mounting as 'ROLL PITCH YAW' or as a list, in place of TF. '0 0 0' looks ahead; positive
        # pitch looks down, positive yaw to the left [deg]
        rpy_degrees: ""
        # Whether distortion is already removed; auto looks for rect in the topic's name
        lens: "auto"
        # Bits in use in a 16-bit encoding
        bits: 16
        # Added to its stamps [s]
        time_offset: 0.0
      back:
        topic: "camera/back/image"
        info_topic: ""
        info_file: ""
        rpy_degrees: ""
        lens: "auto"
        bits: 16
        time_offset: 0.0
      left:
        topic: "camera/left/image"
        info_topic: ""
        info_file: ""
        rpy_degrees: ""
        lens: "auto"
        bits: 16
        time_offset: 0.0
      right:
        topic: "camera/right/image"
        info_topic: ""
        info_file: ""
        rpy_degrees: ""
        lens: "auto"
        bits: 16
        time_offset: 0.0
    sync:
      # Largest difference between a camera's stamp and the front camera's [s]
      tolerance: 0.06
      # Stamps further ahead of ROS time than this are refused [s]
      max_future: 0.25
    odometry:
      # nav_msgs/Odometry, with x forward, y left and z up
      topic: "odom"
      offset:
        # How far the odometry's point is ahead of the rear axle [m]
        x: 0.0
        # How far it is left of the axle's centre [m]
        y: 0.0
        # How far it is above the height at which to draw the path [m]
        z: 0.0
      # The twist's frame: the child frame, as ROS specifies, or the header's
      twist_frame: "body"
      # Ignore the twist, and derive the motion from the poses
      twist_from_poses: false
      # Longest gap to interpolate across [s]
      max_gap: 0.3
      # A longer unexplained step in position is a localisation jump [m]
      max_jump: 1.0
      # How far twist and poses may disagree, on top of 10% of the speed [m/s]
      max_twist_error: 1.0
    acceleration:
      # AccelWithCovarianceStamped at the odometry's point, in its child frame, without gravity
      # and with the centripetal part. Optional
      topic: "acceleration"
      # Odometry used to derive it otherwise: longer is smoother but later [s]
      window: 0.4
    route:
      # nav_msgs/Path along the lanes' centre, or Autoware's LaneletRoute. Optional
      topic: "route"
      # Further from the route than this, there is no plan [m]
      max_distance: 10.0
    # A gentler bend gives the command straight. 0 is NAVSIM's rule, in which any bend counts
    # [degrees in 16 m]
    # route.least_turn: 0.0
      # Come to rest at its end. Switch it off for a loop
      stop_at_end: true
    stop_lines:
      # geometry_msgs/PoseArray, in a fixed frame. Optional
      topic: "stop_lines"
    goal:
      # geometry_msgs/PoseStamped; a map gives the route. Optional
      topic: "goal_pose"
    signals:
      # drivor_ros/Signals, or Autoware's TrafficLightGroupArray. Optional
      topic: "signals"
    command:
      # std_msgs/String; wins over the route. Optional
      topic: "command"
      # A command expires unless it is repeated [s]
      timeout: 2.0
    tf:
      # Moving transforms. Optional
      topic: "tf"
      # Fixed transforms. Optional
      static_topic: "tf_static"
    rig:
      # Declares that cameras without calibration are the checkpoint's own
      as_trained: false
      # A camera whose rays are all this near the training camera's is not warped [deg]
      tolerance: 2.0
      # A camera that sees less of the training camera's view is refused
      min_coverage: 0.6
    checks:
      # Refuse a picture that is white, black, covered or only noise
      blank: true
      # Refuse a picture that stays while the car moves
      frozen: true
      # Refuse one camera on two topics
      duplicate: true
      # Refuse two cameras on one topic
      alternating: true
      # Refuse an image whose frame or name is another camera's
      swapped: true
      # Refuse a colour camera that its driver compresses to grey
      colour: true
      # Refuse a lens whose centre or focal length cannot be right
      calibration: true
      # Convert odometry whose frames say NED or FRD, or else refuse it
      ned: true
      # Refuse odometry whose covariance says that it is lost
      covariance: true
      # Refuse to plan while the car backs
      reversing: true
      # Refuse odometry that two publishers disagree on
      two_sources: true
      # Refuse odometry that is at rest while all pictures move
      stuck_odometry: true
      # Ignore an acceleration topic that the odometry contradicts
      acceleration: true
    rules:
      # If false, the rules only report what they would have done, except the guard, speed_limit
      # and stop lines
      enforce: true
      # Brake while no candidate reaches guard.collision_threshold
      likely_collision: true
    guard:
      # Faster candidates are discarded. This is no speed limit [m/s]
      max_speed: 60.0
      # The same, backwards [m/s]
      max_reverse_speed: 2.0
      # The same for backing further; less than this is driven as a standstill [m]
      max_reverse_distance: 0.5
      # The same for speeding up or braking, counted from the car's speed [m/s²]
      max_acceleration: 12.0
      # The same for cornering [m/s²]
      max_lateral_acceleration: 12.0
      # The same for tighter turns [m]
      min_turn_radius: 2.5
      # The same for sliding across the heading, on top of 10% of the speed [m/s]
      max_sideways_speed: 2.0
      # A choice whose collision sub-score is lower is flagged
      collision_threshold: 0.5
      # A choice that is slower on average crawls [m/s]
      crawl_speed: 1.5
      # How long a needless crawl lasts unreported [s]
      crawl_time: 8.0
    vehicle:
      # Between the axles [m]
      wheelbase: 3.089
      # Of the footprint [m]
      width: 2.297
      # From the rear axle to the front bumper [m]
      front: 4.049
      # From the rear axle to the rear bumper [m]
      rear: 1.127
    markers:
      # What colours the candidates (live)
      color_by: "total"
    view:
      # Show where the network looked. It runs the encoder a second time (live)
      attention: false
    autoware:
      # Naming the topic that Autoware's controller follows hands it the wheel
      trajectory_topic: "~/trajectory"
      # Autoware's VelocityLimit; the lower of it and speed_limit holds. Optional
      speed_limit_topic: ""
      # Deceleration of a withdrawal's trajectory [m/s²]
      braking: 2.5
    follower:
      # drivor follow never commands more [m/s]
      max_speed: 30.0
      # The same for speeding up [m/s²]
      max_acceleration: 2.5
      # The same for braking [m/s²]
      max_deceleration: 6.0
      # The same for cornering [m/s²]
      max_lateral_acceleration: 6.0
      # The same for the front wheels' angle [rad]
      max_steering: 0.6
      # The same for turning them [rad/s]
      max_steering_rate: 0.8
      # After a fault, unless the path needs more [m/s²]
      braking: 2.5
      # How far the vehicle's speed lags its command [s]
      speed_delay: 0.5
      # The same for its steering [s]
      steering_delay: 0.15
      # To the point that is steered for, at rest [m]
      look_ahead: 2.0
      # That grows with the speed by so much [s]
      look_ahead_time: 0.3
      # Further from the path, it brakes [m]
      max_deviation: 2.0
      # With older odometry, it brakes [s]
      odometry_timeout: 0.3
    objects:
      # Other road users. They affect driving only if this names their topic; otherwise scoring
      # and training find it by its type
      topic: ""
      # With older objects, there is no plan [s]
      timeout: 1.0
    map:
      # GeoJSON or Lanelet2 (.osm). Optional
      file: ""
      # Without a file: GeoJSON in a std_msgs/String. Optional
      topic: "map/geojson"
      # The map's frame; empty means the odometry's
      frame: "map"
      # For a map in latitudes and longitudes: utm, mgrs, or its origin as 'LAT LON'
      projection: ""

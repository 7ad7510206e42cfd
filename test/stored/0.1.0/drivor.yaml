# Every setting.
/**:
  ros__parameters:
    config_version: 1
    checkpoint: FOLDER/tiny.safetensors
    device: auto
    precision: fp32
    style: cautious
    weights:
      collision: 5.0
      drivable_area: 3.0
      direction: 2.0
      ttc: 20.0
      progress: 1.0
      comfort: 6.0
    steadiness: 4.0
    search: true
    max_plan_age: 0.5
    input_timeout: 0.5
    inference_timeout: 60.0
    default_command: straight
    cameras:
      front:
        topic: camera/front/image
        info_topic: ''
        rpy_degrees: ''
        lens: auto
        bits: 16
      back:
        topic: camera/back/image
        info_topic: ''
        rpy_degrees: ''
        lens: auto
        bits: 16
      left:
        topic: camera/left/image
        info_topic: ''
        rpy_degrees: ''
        lens: auto
        bits: 16
      right:
        topic: camera/right/image
        info_topic: ''
        rpy_degrees: ''
        lens: auto
        bits: 16
    sync:
      tolerance: 0.06
      max_future: 0.25
    odometry:
      topic: odom
      offset:
        x: 0.0
        y: 0.0
        z: 0.0
      twist_frame: body
      max_gap: 0.3
      max_jump: 1.0
      max_twist_error: 1.0
    acceleration:
      topic: acceleration
      window: 0.4
    route:
      topic: route
      max_distance: 10.0
    command:
      topic: command
      timeout: 2.0
    tf:
      topic: tf
      static_topic: tf_static
    rig:
      tolerance: 2.0
      min_coverage: 0.6
    guard:
      max_speed: 60.0
      max_reverse_speed: 2.0
      max_acceleration: 12.0
      max_lateral_acceleration: 12.0
      min_turn_radius: 2.5
      max_sideways_speed: 2.0
      collision_threshold: 0.5
      crawl_speed: 1.5
      crawl_time: 8.0
    vehicle:
      wheelbase: 3.089
      width: 2.297
      front: 4.049
      rear: 1.127
    markers:
      color_by: total
    view:
      attention: false
    autoware:
      braking: 2.5
    objects:
      topic: ''
    map:
      file: ''
      topic: map/geojson
      frame: map
      projection: ''

# Autoware's usual topics, with the cameras of its sample and AWSIM sensor kits. For another kit,
# `drivor doctor` finds the cameras from TF.
/**:
  ros__parameters:
    config_version: 1
    cameras:
      front: {topic: /sensing/camera/camera4/image_rect_color}
      back: {topic: /sensing/camera/camera5/image_rect_color}
      left: {topic: /sensing/camera/camera0/image_rect_color}
      right: {topic: /sensing/camera/camera2/image_rect_color}
    # Autoware's base_link is the rear axle, so there is no offset.
    odometry: {topic: /localization/kinematic_state}
    # /localization/acceleration is the twist's derivative, without the centripetal part.
    acceleration: {topic: ""}
    tf: {topic: /tf, static_topic: /tf_static}
    # The route names lanelets, so it needs map.file. Autoware itself turns a goal into a route.
    route: {topic: /planning/mission_planning/route}
    goal: {topic: ""}
    objects: {topic: /perception/object_recognition/objects}
    signals: {topic: /perception/traffic_light_recognition/traffic_signals}
    autoware: {speed_limit_topic: /planning/scenario_planning/max_velocity_default}

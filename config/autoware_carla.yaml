# Autoware with its CARLA sensor kit. That kit's TF is mirrored, so the true mountings are here.
/**:
  ros__parameters:
    config_version: 1
    cameras:
      front: {topic: /sensing/camera/CAM_FRONT/image_raw, rpy_degrees: 0 0 0}
      back: {topic: /sensing/camera/CAM_BACK/image_raw, rpy_degrees: 0 0 180}
      left: {topic: /sensing/camera/CAM_FRONT_LEFT/image_raw, rpy_degrees: 0 0 55}
      right: {topic: /sensing/camera/CAM_FRONT_RIGHT/image_raw, rpy_degrees: 0 0 -55}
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

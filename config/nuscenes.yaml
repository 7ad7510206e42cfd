# For nuScenes as ROS bags, with the topic names of Foxglove's nuscenes2bag. For another converter
# that writes ROS messages, `drivor doctor` finds the topics. The files of nuscenes2mcap do not
# fit: they hold protobuf and JSON, or in its first versions ROS 1 messages inside MCAP.
/**:
  ros__parameters:
    config_version: 1
    cameras:
      front: {topic: /CAM_FRONT/image_rect_compressed}
      back: {topic: /CAM_BACK/image_rect_compressed}
      left: {topic: /CAM_FRONT_LEFT/image_rect_compressed}
      right: {topic: /CAM_FRONT_RIGHT/image_rect_compressed}
    odometry: {topic: /odom}
    tf: {topic: /tf, static_topic: /tf_static}
    # A Renault Zoe.
    vehicle: {wheelbase: 2.588, width: 1.73, front: 3.427, rear: 0.657}

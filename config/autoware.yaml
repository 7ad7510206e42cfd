# Autoware's usual topics. Camera numbers differ between sensor kits: `drivor doctor` finds yours
# from TF, and the node refuses a camera that TF shows to look elsewhere.
/**:
  ros__parameters:
    config_version: 1
    cameras:
      front: {topic: /sensing/camera/camera0/image_rect_color}
      back: {topic: /sensing/camera/camera1/image_rect_color}
      left: {topic: /sensing/camera/camera2/image_rect_color}
      right: {topic: /sensing/camera/camera4/image_rect_color}
    # Autoware's base_link is the rear axle, so there is no offset.
    odometry: {topic: /localization/kinematic_state}
    # /localization/acceleration is the twist's derivative, without the centripetal part.
    acceleration: {topic: ""}
    tf: {topic: /tf, static_topic: /tf_static}

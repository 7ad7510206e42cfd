# For `drivor sim node`, with the planner in the namespace /demo.
/**:
  ros__parameters:
    config_version: 1
    use_sim_time: true
    checkpoint: demo
    objects.topic: objects
    # The cameras are the checkpoint's own. Their mountings cannot be sent without tf2_msgs.
    rig.as_trained: true

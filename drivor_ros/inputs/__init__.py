"""From messages to an Observation. Nothing here reads a clock or imports ROS."""

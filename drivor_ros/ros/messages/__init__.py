"""Builds the outgoing messages, as rclpy's types or as rosbags'."""

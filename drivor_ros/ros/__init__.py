"""The node and its companions: the only importers of rclpy."""

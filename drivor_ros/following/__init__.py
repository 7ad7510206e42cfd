"""Turns the planner's path and odometry into speed and steering."""

"""Bags, through rosbags."""

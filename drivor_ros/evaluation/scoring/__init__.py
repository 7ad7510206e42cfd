"""NAVSIM v1's sub-scores for trajectories in a known scene."""

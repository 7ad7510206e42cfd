"""Driving data sets to bags."""

"""Finds what is missing or wrong in a bag or a live graph."""

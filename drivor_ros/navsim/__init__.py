"""Submissions to NAVSIM, made without its devkit."""

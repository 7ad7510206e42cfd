"""For pip; pyproject.toml holds the details. colcon builds with CMakeLists.txt."""

from setuptools import setup

setup()

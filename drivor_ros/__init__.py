# Lets the source tree find the generated `drivor_ros.msg`. Nothing else may go here: colcon can
# install its own empty file in place of this one.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)

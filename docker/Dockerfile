# From the repository's root: docker build -f docker/Dockerfile -t drivor_ros .
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-c"]

# ROS's archive keeps only each package's newest version, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-dev python3-venv \
        ros-jazzy-compressed-image-transport ros-jazzy-rviz2 \
    && rm -rf /var/lib/apt/lists/*

# PyPI's torch brings its own CUDA libraries, so `--gpus all` is all that a GPU needs.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility

# ubuntu, by the number that hosts can check.
USER 1000:1000
COPY --chown=ubuntu:ubuntu . /home/ubuntu/drivor_ros
WORKDIR /home/ubuntu/drivor_ros
# hadolint ignore=SC1091
RUN . /opt/ros/jazzy/setup.bash && PIP_NO_CACHE_DIR=1 make setup EXTRAS=sim && mkdir -p ~/.cache

VOLUME /home/ubuntu/.cache
ENTRYPOINT ["/home/ubuntu/drivor_ros/docker/entrypoint"]
CMD ["ros2", "launch", "drivor_ros", "drivor.launch.py"]

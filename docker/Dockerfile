# From the repository's root: docker build -f docker/Dockerfile -t drivor_ros .
# PyPI's torch brings its own CUDA libraries, so `--gpus all` is all that a GPU needs.
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-c"]

RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-dev python3-venv \
        ros-jazzy-compressed-image-transport ros-jazzy-rviz2 \
    && rm -rf /var/lib/apt/lists/*

USER ubuntu
COPY --chown=ubuntu . /home/ubuntu/drivor_ros
WORKDIR /home/ubuntu/drivor_ros
RUN . /opt/ros/jazzy/setup.bash && PIP_NO_CACHE_DIR=1 scripts/setup sim && mkdir -p ~/.cache

VOLUME /home/ubuntu/.cache
ENTRYPOINT ["/bin/bash", "-c", ". install/env.bash && exec \"$@\"", "-"]
CMD ["ros2", "launch", "drivor_ros", "drivor.launch.py"]

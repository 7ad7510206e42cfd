# The demo with RViz. From the repository's root:
#   xhost '+si:localuser:#1000' && docker compose -f docker/compose.yaml up --build
name: drivor
services:
  demo:
    image: drivor_ros
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [ros2, launch, drivor_ros, drivor.launch.py, "demo:=true", "rviz:=true"]
    stop_signal: SIGINT # on SIGTERM, launch leaves its nodes no time to end
    ipc: host # DDS passes images through shared memory
    environment:
      DISPLAY: ${DISPLAY:-:0}
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    volumes:
      - /tmp/.X11-unix:/tmp/.X11-unix:ro
      - weights:/home/ubuntu/.cache
volumes:
  weights:

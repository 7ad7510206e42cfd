name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  # Tests that need the non-commercial reference data skip here.
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: python:3.11-bookworm
      options: --shm-size=1g
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  launch:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          apt-get update
          apt-get install -y --no-install-recommends python3-dev python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths . --ignore-src -y
      - name: Test the launch file and the node
        run: |
          # shellcheck source=/dev/null
          . "/opt/ros/$ROS_DISTRO/setup.bash"
          python3 -c 'import launch_ros' # without it, the launch test would skip
          make test ARGS=test/ros

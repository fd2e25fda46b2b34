#!/usr/bin/env bash
# Gives a virtual environment what tests/ros needs on a Debian machine with no ROS. Safe to run again.
# These community wheels are for tests only: on a robot, use its own ROS.
set -euo pipefail
python=${1:?usage: scripts/setup-ros.sh VENV/bin/python}

# The tests run ROS in a network namespace, and `ip` brings up its loopback.
if ! PATH=$PATH:/usr/sbin command -v ip > /dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq iproute2
fi

"$python" -m pip install -q 'ros-jazzy-rclpy[fastrtps]==7.1.6' \
  ros-jazzy-{sensor-msgs,diagnostic-msgs,geometry-msgs,std-srvs}==5.3.6

# colcon holds setuptools back and brings pytest plugins, so it gets a folder of its own.
colcon=$("$python" -c "import sys; print(sys.prefix)")/colcon
[ -d "$colcon/colcon_ros" ] || "$python" -m pip install -q --upgrade --target "$colcon" colcon-core colcon-ros colcon-bash

#!/usr/bin/env bash
# Gives a virtual environment what tests/ros needs on a Debian machine with no ROS. Safe to run again.
set -euo pipefail
python=${1:?usage: scripts/setup-ros.sh VENV/bin/python}
scripts=$(dirname "$0")
install=("$python" -m pip install -q -c "$scripts/../constraints.txt")

# The tests run ROS in a network namespace, and `ip` brings up its loopback.
"$scripts/apt-install.sh" iproute2
"${install[@]}" -r "$scripts/ros-wheels.txt"

# colcon holds setuptools back and brings pytest plugins, so it gets a folder of its own.
colcon=$("$python" -c "import sys; print(sys.prefix)")/colcon
[ -d "$colcon/colcon_ros" ] || "${install[@]}" --upgrade --target "$colcon" -r "$scripts/colcon.txt"

"""ROS 2 nodes around `acci_deploy`: the policy, its watchdog and a simulated robot."""

import sys
from importlib.util import find_spec

if not find_spec("rclpy"):
    sys.exit("acci_bridge needs ROS 2. Source its setup.bash.")
if not find_spec("acci_deploy"):
    sys.exit(
        f"acci_bridge needs robot-acci, which {sys.executable} lacks. Activate the environment that has it, "
        "and build with `python -m colcon build`, so that the nodes run under its Python."
    )

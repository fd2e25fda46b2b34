"""ROS 2 nodes around `acci_deploy`: the policy, its watchdog and a simulated robot."""

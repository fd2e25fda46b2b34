"""Which of acci_bridge's Fast DDS profiles suits this shell, for the nodes and `doctor` alike."""

import os

# Fast DDS 3 renamed the variable.
PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


def shipped_profile() -> str:
    """The file's name. Where ROS is confined to this machine, it is the one that opens no network."""
    discovery = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1" or discovery in ("LOCALHOST", "OFF")
    return "fastdds_localhost.xml" if confined else "fastdds.xml"

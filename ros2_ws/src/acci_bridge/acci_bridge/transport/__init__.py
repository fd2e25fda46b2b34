"""The Fast DDS profile that carries camera frames without loss."""

import os
from pathlib import Path

# Fast DDS 3 renamed the variable.
_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


def use_shipped_profile() -> None:
    """Call it before `rclpy.init`. A profile or transport of the user's own choosing stays."""
    if any(name in os.environ for name in (*_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")):
        return
    if Path("DEFAULT_FASTRTPS_PROFILES.xml").exists() or Path("DEFAULT_FASTDDS_PROFILES.xml").exists():
        return
    discovery = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1" or discovery in ("LOCALHOST", "OFF")
    profile = Path(__file__).with_name("fastdds_localhost.xml" if confined else "fastdds.xml")
    os.environ.update(dict.fromkeys(_VARIABLES, str(profile)))

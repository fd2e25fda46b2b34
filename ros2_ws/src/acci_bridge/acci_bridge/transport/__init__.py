"""The Fast DDS profile that carries camera frames without loss."""

import os
from pathlib import Path

from acci_deploy.live.transport import PROFILE_VARIABLES, shipped_profile


def use_shipped_profile() -> None:
    """Call it before `rclpy.init`. A profile or transport of the user's own choosing stays."""
    if any(os.environ.get(name) for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")):
        return
    if Path("DEFAULT_FASTRTPS_PROFILES.xml").exists() or Path("DEFAULT_FASTDDS_PROFILES.xml").exists():
        return
    os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(Path(__file__).with_name(shipped_profile()))))

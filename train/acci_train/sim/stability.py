"""After a blow-up, MuJoCo puts the robot back as the model stands, which may earn a full reward."""

from collections.abc import Iterator
from contextlib import contextmanager

import mujoco

CURE = "Shorten the model's timestep, or check its forces and masses and the factors' values."
_BLOW_UPS = [int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}")) for name in ("QPOS", "QVEL", "QACC")]


def has_blown_up(data: mujoco.MjData) -> bool:
    """Since `data` was last reset."""
    return bool(data.warning.number[_BLOW_UPS].any())


@contextmanager
def quiet_physics() -> Iterator[None]:
    """MuJoCo would print each blow-up, and leave a log file in the working folder."""
    before = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(before)

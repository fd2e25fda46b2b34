"""The messages that can carry a command. The watchdog reads this, and must not load a network to do so."""

from typing import Literal

CommandType = Literal["Float64MultiArray", "TwistStamped", "JointState"]

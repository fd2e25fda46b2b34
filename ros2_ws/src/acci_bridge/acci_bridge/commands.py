"""The command topic, for the policy node and its watchdog alike."""

import math
from array import array
from typing import Any

from geometry_msgs.msg import TwistStamped
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from acci_deploy.errors import UserError
from acci_deploy.live.command_types import CommandType
from acci_deploy.manifest import Mode
from acci_deploy.settings import Settings

HEARTBEAT_TOPIC = "~/heartbeat"
_CLASSES = {kind.__name__: kind for kind in (Float64MultiArray, TwistStamped, JointState)}
_TWIST_AXES = [(part, axis) for part in ("linear", "angular") for axis in "xyz"]


class Outlet(Settings):
    """All that it takes to send a command."""

    topic: str
    type: CommandType
    joints: list[str]
    modes: list[Mode]
    frame_id: str


class Heartbeat(Settings):
    """Sent as JSON. It tells the watchdog everything, so the two cannot be configured differently."""

    outlet: Outlet
    safe: list[float] | None
    """In the drive's units. A servo's changes as it moves, and is None until its position is known."""
    period_s: float
    timeout_s: float | None
    """The silence after which the watchdog takes over. None while the node is inactive."""


class CommandPublisher:
    def __init__(self, node: Any, outlet: Outlet) -> None:
        if outlet.type == "TwistStamped" and len(outlet.joints) > len(_TWIST_AXES):
            raise UserError(
                f"A TwistStamped holds 6 values, and the bundle has {len(outlet.joints)} actions."
            )
        if outlet.type == "TwistStamped" and "position" in outlet.modes:
            raise UserError(
                "A TwistStamped would turn a servo's position into a speed. Set another command_type."
            )
        self.outlet = outlet
        self._node = node
        self._message = _CLASSES[outlet.type]()
        self._publisher = node.create_publisher(_CLASSES[outlet.type], outlet.topic, 10)

    def send(self, values: list[float] | None) -> None:
        if values is None:
            return
        message = self._message
        if self.outlet.type == "Float64MultiArray":
            message.data = array("d", values)
        else:
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id = self.outlet.frame_id
            if self.outlet.type == "JointState":
                message.name, modes = self.outlet.joints, self.outlet.modes
                for field in set(modes):
                    setattr(
                        message,
                        field,
                        array("d", [v if m == field else math.nan for v, m in zip(values, modes)]),
                    )
            else:
                for (part, axis), value in zip(_TWIST_AXES, values):
                    setattr(getattr(message.twist, part), axis, value)
        self._publisher.publish(message)

    def close(self) -> None:
        """Give the last command time to be resent, should it have been lost."""
        self._publisher.wait_for_all_acked(Duration(seconds=0.3))
        self._node.destroy_publisher(self._publisher)

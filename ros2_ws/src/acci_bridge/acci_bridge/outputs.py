"""Everything that the policy node publishes."""

from array import array
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header, String

from acci_bridge.commands import HEARTBEAT_TOPIC, CommandPublisher, Heartbeat, Outlet
from acci_bridge.pictures import Reconstructions
from acci_deploy.frames import header_stamp_ns
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.live.pilot import Pilot, Turn
from acci_deploy.live.status import Level, Status
from acci_deploy.step_record import STEP_TOPIC

# The watchdog waits this much longer than the guard, so a node that only hung has tripped when it wakes.
_WATCHDOG_EXTRA_PERIODS = 2


class Outputs:
    def __init__(self, node: Any, pilot: Pilot) -> None:
        self._node = node
        manifest, settings = pilot.manifest, pilot.settings
        outlet = Outlet(
            topic=node.resolve_topic_name("~/command"),
            type=settings.command_type,
            joints=[action.joint for action in manifest.actions],
            frame_id=settings.frame_id,
            safe=pilot.for_drive(manifest.safe_action),
        )
        self.command = CommandPublisher(node, outlet)
        period_s = 1 / manifest.control_rate_hz
        timeout_s = (settings.stall_periods + _WATCHDOG_EXTRA_PERIODS) * period_s
        self._alive, self._resting = (
            String(data=Heartbeat(outlet=outlet, period_s=period_s, timeout_s=timeout).model_dump_json())
            for timeout in (timeout_s, None)
        )
        self._slots = [slot.name for slot in manifest.slots]
        self._hardware = manifest.task
        self._reconstructions = Reconstructions(node, pilot.policy)
        self._heartbeat = node.create_publisher(String, HEARTBEAT_TOPIC, 1)
        self._latent = node.create_publisher(JointState, "~/latent", 10)
        self._step = node.create_publisher(Float64MultiArray, STEP_TOPIC, 100)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def beat(self, active: bool = True) -> None:
        self._heartbeat.publish(self._alive if active else self._resting)

    def watchdog_status(self) -> Status:
        if self._heartbeat.get_subscription_count():
            return Status("watchdog", Level.OK, "Listening")
        return Status("watchdog", Level.WARN, "Not running: if this node dies, its last command stands")

    def describe(self, turn: Turn) -> None:
        header = Header(frame_id=turn.message.header.frame_id)
        header.stamp.sec, header.stamp.nanosec = divmod(header_stamp_ns(turn.message), SECOND_NS)
        self._step.publish(Float64MultiArray(data=array("d", turn.record)))
        position = array("d", turn.step.latent.tolist())
        self._latent.publish(JointState(header=header, name=self._slots, position=position))
        self._reconstructions.offer(turn.step, header)

    def report(self, statuses: list[Status]) -> None:
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=bytes([status.level]),
                name=f"{self._node.get_name()}: {status.name}",
                message=status.message,
                hardware_id=self._hardware,
                values=[KeyValue(key=key, value=value) for key, value in status.values.items()],
            )
            for status in statuses
        ]
        self._diagnostics.publish(message)

    def close(self) -> None:
        self.command.close()
        self._reconstructions.close()
        for publisher in (self._heartbeat, self._latent, self._step, self._diagnostics):
            self._node.destroy_publisher(publisher)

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
        self._node, self._pilot = node, pilot
        manifest, settings = pilot.manifest, pilot.settings
        outlet = Outlet(
            topic=node.resolve_topic_name("~/command"),
            type=settings.command_type,
            joints=[action.joint for action in manifest.actions],
            modes=[action.mode for action in manifest.actions],
            frame_id=settings.frame_id,
        )
        self._command = CommandPublisher(node, outlet)
        period_s = 1 / manifest.control_rate_hz
        timeout_s = (settings.stall_periods + _WATCHDOG_EXTRA_PERIODS) * period_s
        self._beat = Heartbeat(outlet=outlet, safe=None, period_s=period_s, timeout_s=timeout_s)
        self._slots = [slot.name for slot in manifest.slots]
        self._hardware = manifest.task
        self._reconstructions = Reconstructions(node, pilot.policy)
        self._heartbeat = node.create_publisher(String, HEARTBEAT_TOPIC, 1)
        self._latent = node.create_publisher(JointState, "~/latent", 10)
        self._step = node.create_publisher(Float64MultiArray, STEP_TOPIC, 100)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def send_command(self) -> None:
        """The guard's, as it stands."""
        self._command.send(self._pilot.for_drive(self._pilot.guard.command))

    def send_safe(self) -> None:
        self._command.send(self._safe)

    def beat(self, active: bool = True) -> None:
        now = {"safe": self._safe, "timeout_s": self._beat.timeout_s if active else None}
        self._heartbeat.publish(String(data=self._beat.model_copy(update=now).model_dump_json()))

    @property
    def _safe(self) -> list[float] | None:
        return self._pilot.for_drive(self._pilot.guard.safe_command)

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
        self._command.close()
        self._reconstructions.close()
        for publisher in (self._heartbeat, self._latent, self._step, self._diagnostics):
            self._node.destroy_publisher(publisher)

"""`acci_watchdog`: sends the safe action when the policy node dies or hangs.

ros2_control's forward controllers would hold its last command for ever. This process loads no network, so
little can take it down with the node.
"""

from typing import Any

from pydantic import ValidationError
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import String

from acci_bridge import process
from acci_bridge.commands import HEARTBEAT_TOPIC, CommandPublisher, Heartbeat

NAME = "acci_watchdog"


class WatchdogNode(Node):
    def __init__(self) -> None:
        super().__init__(NAME)
        self._text = ""
        self._beat: Heartbeat | None = None
        self._command: CommandPublisher | None = None
        self._fired = False
        self._timer = self.create_timer(1.0, self._fire, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._timer.cancel()
        self.create_subscription(String, HEARTBEAT_TOPIC.replace("~", "acci_policy"), self._hear, 1)

    def finish(self, reason: str) -> None:
        if self._command and self._beat and self._beat.timeout_s:
            self._command.send(self._beat.safe)
            self._command.close()

    def _hear(self, message: Any) -> None:
        if message.data != self._text:
            try:
                self._follow(Heartbeat.model_validate_json(message.data))
            except ValidationError:
                self.get_logger().warning(
                    "Ignoring a message that is no heartbeat.", throttle_duration_sec=10
                )
                return
            self._text = message.data
        if self._fired:
            self._fired = False
            self.get_logger().info("The policy node is back.")
        if self._beat and self._beat.timeout_s:
            self._wait(self._beat.timeout_s)
        else:
            self._timer.cancel()

    def _follow(self, beat: Heartbeat) -> None:
        self._beat = beat
        if self._command and self._command.outlet == beat.outlet:
            return
        if self._command:
            self._command.close()
        self._command = CommandPublisher(self, beat.outlet)
        self.get_logger().info(f"Guarding {beat.outlet.topic}.")

    def _fire(self) -> None:
        assert self._command and self._beat
        self._command.send(self._beat.safe)
        if not self._fired:
            self._fired = True
            self._wait(self._beat.period_s)
            self.get_logger().error(
                f"The policy node is silent. Sending the safe action on {self._beat.outlet.topic}."
            )

    def _wait(self, seconds: float) -> None:
        self._timer.timer_period_ns = round(1e9 * seconds)
        self._timer.reset()


def main() -> None:
    process.run(NAME, WatchdogNode)


if __name__ == "__main__":
    main()

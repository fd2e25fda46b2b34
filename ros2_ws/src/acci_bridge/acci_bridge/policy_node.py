"""`acci_policy`: a lifecycle node that turns camera frames into guarded commands."""

import logging
from collections.abc import Callable
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from acci_bridge import parameters, process
from acci_bridge.control_loop import ControlLoop
from acci_bridge.outputs import Outputs
from acci_deploy.frames.memory import keep_frame_memory
from acci_deploy.live.pilot import Pilot
from acci_deploy.live.settings import LiveSettings
from acci_deploy.live.status import Level, Status

NAME = "acci_policy"
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
_NOT_ACTIVE = "The node is not active."


def _explained(transition: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """rclpy would swallow the error that stops a transition."""

    def attempt(node: Any, state: Any) -> Any:
        try:
            return transition(node, state)
        except Exception as error:
            node.get_logger().error(str(error) if isinstance(error, process.USER_ERRORS) else repr(error))
            return FAILURE

    return attempt


class PolicyNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__(NAME)
        self._configured: tuple[Pilot, Outputs] | None = None
        self._loop: ControlLoop | None = None
        self._starting = True
        parameters.declare(self, LiveSettings, changeable=lambda: self._configured is None)
        for package in ("acci_bridge", "acci_deploy"):
            logging.getLogger(package).addHandler(process.RosLog(self))
            logging.getLogger(package).setLevel(logging.INFO)
        self.create_service(Trigger, "~/arm", self._arm)
        self.create_service(Trigger, "~/disarm", self._disarm)
        self.create_service(Trigger, "~/reset", self._reset)
        self._change_state = self._service_change_state.callback
        self._service_change_state.callback = self._change_state_if_possible
        self._resting = self.create_timer(1.0, self._rest)
        self._resting.cancel()
        if self.trigger_configure() != SUCCESS or self.trigger_activate() != SUCCESS:
            raise SystemExit(1)
        self._starting = False

    @_explained
    def on_configure(self, state: Any) -> Any:
        pilot = Pilot(parameters.read(self, LiveSettings))
        self._configured = pilot, Outputs(self, pilot)
        limits = ", ".join(
            f"{words} times {scale:g}" for words, scale in zip(pilot.guard.limits, pilot.scale)
        )
        self.get_logger().info(
            f"Loaded {pilot.policy.bundle.folder} on {pilot.policy.provider}. Commands: {limits}."
        )
        return SUCCESS

    @_explained
    def on_activate(self, state: Any) -> Any:
        assert self._configured
        pilot, outputs = self._configured
        self._resting.cancel()
        # `armed` is for the start alone: no later transition may set the motor going.
        self._loop = ControlLoop(self, pilot, outputs, armed=self._starting and pilot.settings.armed)
        return SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self._stop("the node was deactivated.")
        self._rest()
        self._resting.reset()
        return SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self._resting.cancel()
        if self._configured:
            self._configured[1].close()
        self._configured = None
        return SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        self._stop("the node was shut down.")
        self._rest()
        return self.on_cleanup(state)

    on_error = on_shutdown

    def finish(self, reason: str) -> None:
        self._stop(f"the node is ending on {reason}.")
        self.on_cleanup(None)

    def _change_state_if_possible(self, request: Any, response: Any) -> Any:
        """rclpy raises at a transition that does not start from this state, which would end the process."""
        try:
            return self._change_state(request, response)
        except rclpy_implementation.RCLError:
            self.get_logger().warning(f"Transition {request.transition.id} does not start from this state.")
            response.success = False
            return response

    def _stop(self, reason: str) -> None:
        loop, self._loop = self._loop, None
        if loop:
            loop.stop(reason)

    def _rest(self) -> None:
        """An inactive node leaves the command topic to others, and so does its watchdog."""
        if self._configured:
            self._configured[1].beat(active=False)
            self._configured[1].report([Status("safety", Level.WARN, _NOT_ACTIVE, {"state": "inactive"})])

    def _arm(self, request: Any, response: Any) -> Any:
        if not self._loop:
            return Trigger.Response(success=False, message=_NOT_ACTIVE)
        if fault := self._loop.arm():
            return Trigger.Response(success=False, message=f"Not armed, {fault}")
        return Trigger.Response(success=True, message="Armed: the motor starts with the next good frame.")

    def _disarm(self, request: Any, response: Any) -> Any:
        if self._loop:
            self._loop.disarm()
        return Trigger.Response(success=True, message="Disarmed.")

    def _reset(self, request: Any, response: Any) -> Any:
        if not self._loop:
            return Trigger.Response(success=False, message=_NOT_ACTIVE)
        self._loop.reset()
        return Trigger.Response(success=True, message="The history starts again with the next frame.")


def main() -> None:
    keep_frame_memory()
    process.run(NAME, PolicyNode)


if __name__ == "__main__":
    main()

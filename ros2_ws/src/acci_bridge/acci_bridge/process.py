"""The life of a node's process. ROS stays up until the node has sent its last command."""

import gc
import logging
import signal
import sys
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from acci_bridge.transport import use_shipped_profile
from acci_calibration.errors import CalibrationError
from acci_deploy.errors import UserError

USER_ERRORS = UserError, CalibrationError, OSError, ParameterException
# Its `put` is safe in a signal handler, which setting an Event is not.
_endings: SimpleQueue[tuple[str, int]] = SimpleQueue()


def start_thread(work: Callable[[], object]) -> Thread:
    """Run `work` on a thread whose failure ends the process in good order."""

    def guarded() -> None:
        try:
            work()
        except Exception:
            traceback.print_exc()
            _endings.put(("an internal error", 1))

    thread = Thread(target=guarded, daemon=True)
    thread.start()
    return thread


def ending() -> bool:
    return not _endings.empty()


def run(name: str, make_node: Callable[[], Any], work: Callable[[Any], object] | None = None) -> None:
    """Spin a node until a signal or a failure, then call its `finish(reason)`.

    `work(node)` runs on the main thread meanwhile, and returns once the process is `ending`.
    """
    use_shipped_profile()
    # rclpy's own handlers would shut ROS down before the safe action could be published.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda number, _: _endings.put((signal.Signals(number).name, 0)))
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"ROS refuses the arguments or the parameter file: {error}")
    logger = rclpy.logging.get_logger(name)
    try:
        node = make_node()
    except USER_ERRORS as error:
        logger.fatal(str(error))
        rclpy.shutdown()
        sys.exit(1)
    gc.freeze()  # A full collection of what was imported would take longer than a control period.
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    spinning = True

    def spin() -> None:
        while spinning:
            executor.spin_once()

    spinner = start_thread(spin)
    if work:
        work(node)
    reason, status = _endings.get()
    spinning = False
    executor.create_task(lambda: None)  # `spin_once` returns only after some work.
    spinner.join(timeout=1)
    node.finish(reason)
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    sys.exit(status)


class RosLog(logging.Handler):
    """Passes Python's log to a node's, and so to /rosout."""

    def __init__(self, node: Any) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line of code that logs.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())

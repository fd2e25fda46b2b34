"""Real nodes over real DDS, each test in namespaces of its own.

Tests wait for each frame's answer and give the guard long timeouts, so a busy machine only slows them.
"""

import pickle
import subprocess
import sys
import time
from array import array
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from acci_deploy.step_record import StepRecord

ROOT = Path(__file__).parent.parent.parent
PATIENT = {"stall_periods": 10_000, "late_periods": 10_000}


class Ros:
    """Calls the methods of a `Harness` in its own process."""

    def __init__(self, process, bundle):
        self._process, self._bundle = process, bundle
        self.stamp_ns = 10**18

    def __getattr__(self, method):
        return partial(self._ask, method)

    def _ask(self, method, *arguments, **options):
        pickle.dump((method, arguments, options), self._process.stdin)
        self._process.stdin.flush()
        answer = pickle.load(self._process.stdout)
        if isinstance(answer, RuntimeError):
            raise answer
        return answer

    def until(self, condition, seconds=60, pause=0.005):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(pause)
        return result

    def start_policy(self, command=None, remaps=None, **parameters):
        """Starts the node, and returns once its commands and diagnostics are heard."""
        from diagnostic_msgs.msg import DiagnosticArray
        from std_msgs.msg import Float64MultiArray

        self.command_topic = (remaps or {}).get("~/command", "/acci_policy/command")
        self.listen("/acci_policy/step", Float64MultiArray)
        self.listen("/diagnostics", DiagnosticArray)
        self.listen(self.command_topic, command or Float64MultiArray)
        self.start_node("policy_node", {"bundle": self._bundle} | PATIENT | parameters, remaps)
        self.until(lambda: self.messages(self.command_topic) and self.status("camera"))

    def camera(self, topic="/image", kind=None, reliable=True):
        from sensor_msgs.msg import Image

        self.image_topic = topic
        self.advertise(topic, kind or Image, reliable)
        self.until(lambda: self.subscribers(topic))

    def image(self, rgb):
        from sensor_msgs.msg import Image

        height, width = rgb.shape[:2]
        return self.stamped(
            Image(height=height, width=width, step=3 * width, encoding="rgb8", data=array("B", rgb.tobytes()))
        )

    def stamped(self, message):
        self.stamp_ns += 40_000_000
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(self.stamp_ns, 10**9)
        return message

    def show(self, frames):
        """Publishes each frame, waits for its step, and returns the records."""
        records = []
        for frame in frames:
            wait = partial(self.messages, "/acci_policy/step", self.count("/acci_policy/step"))
            self.publish(self.image_topic, frame if hasattr(frame, "header") else self.image(frame))
            records.append(StepRecord.from_data(self.until(wait)[0].data))
        return records

    def stream_until(self, condition, frame):
        """Publishes `frame()` over and over, for when some may not arrive."""
        self.until(lambda: self.publish(self.image_topic, frame()) or condition(), pause=0.05)

    def stream_until_step(self, rgb):
        steps = self.count("/acci_policy/step")
        self.stream_until(lambda: self.count("/acci_policy/step") > steps, lambda: self.image(rgb))

    def commands(self, start=0):
        return [message.data[0] for message in self.messages(self.command_topic, start)]

    def trigger(self, service):
        from std_srvs.srv import Trigger

        return self.call(f"/acci_policy/{service}", Trigger)

    def status(self, name):
        """The latest line of diagnostics with this name, with its values as a dictionary."""
        for message in reversed(self.messages("/diagnostics", -10)):
            for status in message.status:
                if status.name == f"acci_policy: {name}":
                    values = {pair.key: pair.value for pair in status.values}
                    return {"level": ord(status.level), "message": status.message} | values
        return {}

    def until_status(self, name, key, value):
        return self.until(lambda: value in str((status := self.status(name)).get(key, "")) and status)

    def until_safe(self):
        """Waits until the latest command is the safe action."""
        self.until(lambda: self.commands(-1) == [0])


@pytest.fixture(scope="session")
def can_run_ros():
    if not find_spec("rclpy"):
        pytest.skip("rclpy is not installed: see scripts/setup-ros.sh")
    if subprocess.run("unshare --map-root-user --net --mount true", shell=True).returncode:
        pytest.skip("this machine does not allow a network namespace, and ROS is not run outside one")


@pytest.fixture
def servo_bundle(edited_bundle):
    """The example, taken to drive a position servo."""
    servo = {"name": "push", "joint": "slide", "unit": "m", "low": -300, "high": 300, "safe": 0}
    return edited_bundle(actions=[servo | {"mode": "position"}])


@pytest.fixture
def ros(can_run_ros, example_bundle):
    command = [sys.executable, ROOT / "benchmarks" / "ros_harness.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ros = Ros(process, example_bundle)
        yield ros
        print(logs := ros.logs())
    assert "Traceback" not in logs

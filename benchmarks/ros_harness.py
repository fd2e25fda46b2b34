"""Real ROS processes, and a node that talks to them, for the ROS tests and benchmarks.

DDS probes the network by default, so all of it runs in namespaces of its own, with only a loopback interface
and a private /dev/shm. Run as a script, it serves a `Harness` to a test through pickles on stdin and stdout.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

BRIDGE = Path(__file__).resolve().parent.parent / "ros2_ws" / "src" / "acci_bridge"
PROFILE = BRIDGE / "acci_bridge" / "transport" / "fastdds.xml"
_ISOLATED = "ACCI_ROS_ISOLATED"
_SET_UP = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && mount -t tmpfs tmpfs /dev/shm && exec "$@"'


def isolate():
    """Start this script again inside the namespaces, unless it is there."""
    if _ISOLATED not in os.environ:
        paths = os.pathsep.join(filter(None, [str(BRIDGE), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {_ISOLATED: "1", "PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
        command = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", _SET_UP, "sh"]
        os.execvpe("unshare", [*command, sys.executable, *sys.argv], environment)


def node_command(name, parameters=None, remaps=None):
    arguments = [sys.executable, "-m", f"acci_bridge.{name}", "--ros-args"]
    for flag, pairs in (("-p", parameters), ("-r", remaps)):
        for key, value in (pairs or {}).items():
            arguments += [flag, f"{key}:={str(value).lower() if isinstance(value, bool) else value}"]
    return arguments


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain.")
        time.sleep(0.005)
    return result


class Harness:
    def __init__(self, spin=True):
        import rclpy.executors

        assert _ISOLATED in os.environ, "Call isolate() first."
        self._folder = TemporaryDirectory()
        os.environ["ROS_LOG_DIR"] = self._folder.name
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("harness")
        self.processes, self._publishers, self._clients = {}, {}, {}
        self._messages = defaultdict(list)
        self._executor = rclpy.executors.SingleThreadedExecutor()
        self._executor.add_node(self.node)
        if spin:
            Thread(target=self._executor.spin, daemon=True).start()

    def spin_for(self, seconds):
        """For a harness that does not spin by itself."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def start(self, name, command, environment=None):
        with Path(self._folder.name, name).open("w") as log:
            self.processes[name] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | (environment or {}),
            )

    def start_node(self, name, parameters=None, remaps=None, environment=None):
        self.start(name, node_command(name, parameters, remaps), environment)

    def log(self, name):
        return Path(self._folder.name, name).read_text()

    def logs(self):
        return "\n".join(f"--- {name}\n{self.log(name)}" for name in self.processes)

    def signal(self, name, number):
        self.processes[name].send_signal(number)

    def exit_code(self, name, seconds=60):
        return self.processes[name].wait(seconds)

    def listen(self, topic, kind):
        self.node.create_subscription(kind, topic, self._messages[topic].append, 1000)

    def messages(self, topic, start=0):
        return self._messages[topic][start:]

    def count(self, topic):
        return len(self._messages[topic])

    def advertise(self, topic, kind, reliable=True, latched=False):
        from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

        qos = QoSProfile(
            depth=10,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._publishers[topic] = self.node.create_publisher(kind, topic, qos)

    def withdraw(self, topic):
        self.node.destroy_publisher(self._publishers.pop(topic))

    def publish(self, topic, message):
        self._publishers[topic].publish(message)

    def subscribers(self, topic):
        """Those that match this node's publisher, or without one, all."""
        publisher = self._publishers.get(topic)
        return publisher.get_subscription_count() if publisher else self.node.count_subscribers(topic)

    def publishers(self, topic):
        return self.node.count_publishers(topic)

    def call(self, service, kind, request=None):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        wait_for(self._clients[service].service_is_ready)
        future = self._clients[service].call_async(request or kind.Request())
        wait_for(future.done)
        return future.result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()
        self._folder.cleanup()


def leave():
    """End at once: DDS's threads do not take kindly to the interpreter's shutdown."""
    sys.stdout.flush()
    os._exit(0)


def serve():
    os.setpgrp()
    # A shell's background job ignores SIGINT, and `ros2 launch` would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # DDS logs to standard output.
    with Harness() as harness:
        while sys.stdin.buffer.peek(1):
            method, arguments, options = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(harness, method)(*arguments, **options)
            except Exception as error:
                answer = RuntimeError(repr(error))
            pickle.dump(answer, answers)
            answers.flush()
    os.killpg(os.getpid(), signal.SIGKILL)  # Itself, and any node that a killed `ros2 launch` left.


if __name__ == "__main__":
    isolate()
    serve()

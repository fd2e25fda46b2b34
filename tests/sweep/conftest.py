"""Ray probes the network by default, so all of it runs in namespaces that hold only a loopback interface."""

import os
import runpy
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import pytest

tiny = runpy.run_path(str(Path(__file__).parent.parent / "train" / "conftest.py"))["tiny"]

BIN = Path(sys.executable).parent
# When the first process of a PID namespace ends, the kernel ends all the others in it.
OWN_PROCESSES = ["--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATE = ["unshare", "--map-root-user", "--net", "--mount", *OWN_PROCESSES]
SET_UP = "ip link set lo up && mount -t tmpfs tmpfs /dev/shm && echo ready && read _"
RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_TMPDIR": "/dev/shm",
    "RAY_worker_niceness": "0",
    "RAY_AUTH_MODE": "token",  # Before Ray 2.61, a node that joins does not infer it from the token.
    "RAY_AUTH_TOKEN": uuid4().hex,
}


class Network:
    """Runs commands inside the namespaces that `holder` keeps open."""

    def __init__(self, holder, logs):
        self._logs, self._started = logs, []
        (first,) = Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().split()
        self._enter = ["nsenter", "--target", first, "--user", "--preserve-credentials", "-n", "-m", "-p"]

    def start(self, *command):
        log = self._logs / f"{len(self._started)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*self._enter, *map(str, command)],
                env=os.environ | RAY_SETTINGS | {"PATH": search_path()},
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
            )
        process.output = log.read_text
        self._started.append(process)
        return process

    def run(self, *command, fails=False):
        return self.finish(self.start(*command), fails)

    def finish(self, process, fails=False):
        process.communicate(timeout=600)
        assert bool(process.returncode) == fails and "Traceback" not in process.output(), process.output()
        return process.output()

    def start_node(self, *options, hide=None):
        """A Ray node, on which the folder `hide` is empty. Closing its stdin ends it as a power cut would."""
        script = ('mount -t tmpfs tmpfs "$0" && ' if hide else "") + 'ray start "$@" && echo ready && read _'
        # The head shares its process ids with the commands that join it, as it would on one machine.
        apart = [] if "--head" in options else ["unshare", *OWN_PROCESSES]
        node = self.start(
            *apart, "sh", "-c", script, hide or "sh", "--object-store-memory=80000000", *options
        )
        self.until(lambda: "ready" in node.output().split(), node)
        return node

    def until(self, condition, process):
        deadline = time.monotonic() + 600
        while not condition():
            assert process.poll() is None and time.monotonic() < deadline, process.output()
            time.sleep(0.02)

    def reap(self):
        for process in self._started:
            process.stdin.close()
            process.wait()


def search_path():
    return os.pathsep.join([str(BIN), os.environ["PATH"], "/usr/sbin", "/sbin"])


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    pytest.importorskip("ray")
    if subprocess.run(f"{' '.join(ISOLATE)} true", shell=True).returncode:
        pytest.skip("this machine does not allow a network namespace, and Ray is not run outside one")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*ISOLATE, "sh", "-c", SET_UP], env={"PATH": search_path()}, **pipes) as holder:
        assert holder.stdout.readline() == b"ready\n"
        network = Network(holder, tmp_path_factory.mktemp("logs"))
        yield network
    network.reap()


@pytest.fixture
def plan_of(tmp_path):
    from acci_train.sweep.plan import load_plan

    def load(text):
        (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
        return load_plan(tmp_path / "study.yaml")

    return load
